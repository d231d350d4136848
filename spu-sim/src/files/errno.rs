//! Error numbers as Linux has them, whatever the host is.

use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Errno(pub u32);

macro_rules! numbers {
    ($($name:ident $number:literal $text:literal $($kind:ident)?;)*) => {
        impl Errno {
            $(pub const $name: Errno = Errno($number);)*

            /// What `perror` prints for it.
            pub fn text(self) -> &'static str {
                match self {
                    Errno(0) => "Success",
                    $(Errno::$name => $text,)*
                    _ => "Unknown error",
                }
            }
        }

        impl From<io::Error> for Errno {
            fn from(error: io::Error) -> Errno {
                match error.kind() {
                    $($(ErrorKind::$kind => Errno::$name,)?)*
                    _ => Errno::EIO,
                }
            }
        }
    };
}

numbers! {
    ENOENT 2 "No such file or directory" NotFound;
    EIO 5 "Input/output error";
    EBADF 9 "Bad file descriptor";
    ENOMEM 12 "Cannot allocate memory" OutOfMemory;
    EACCES 13 "Permission denied" PermissionDenied;
    EBUSY 16 "Device or resource busy" ResourceBusy;
    EEXIST 17 "File exists" AlreadyExists;
    ENOTDIR 20 "Not a directory" NotADirectory;
    EISDIR 21 "Is a directory" IsADirectory;
    EINVAL 22 "Invalid argument" InvalidInput;
    EMFILE 24 "Too many open files";
    EFBIG 27 "File too large" FileTooLarge;
    ENOSPC 28 "No space left on device" StorageFull;
    ESPIPE 29 "Illegal seek" NotSeekable;
    EROFS 30 "Read-only file system" ReadOnlyFilesystem;
    EDOM 33 "Numerical argument out of domain";
    ERANGE 34 "Numerical result out of range";
    ENAMETOOLONG 36 "File name too long" InvalidFilename;
    ENOSYS 38 "Function not implemented" Unsupported;
    ENOTEMPTY 39 "Directory not empty" DirectoryNotEmpty;
    EOVERFLOW 75 "Value too large for defined data type";
    EILSEQ 84 "Invalid or incomplete multibyte or wide character";
}
