_start: il    $3, 3
        ilhu  $4, 0x3fc0
again:  ai    $3, $3, -1
        fa    $4, $4, $4
        brnz  $3, again
        stop  0x2000
