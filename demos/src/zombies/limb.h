/* What a limb keeps in its guppy's `misc`. The first word goes into the draw list. */
enum { LIMB_ID, LIMB_FRAMES_LEFT, LIMB_QUERY };
