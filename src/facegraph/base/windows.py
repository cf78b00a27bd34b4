"""Private files on Windows, where a file's mode says nothing about who may read it."""

import ctypes
import sys

assert sys.platform == "win32"

# What CPython gives a folder of mode 0o700: nothing inherited; the system, administrators and the owner.
_OWNER_ONLY = "D:P(A;;FA;;;SY)(A;;FA;;;BA)(A;;FA;;;OW)"
_SDDL_REVISION_1 = 1
_DACL_SECURITY_INFORMATION = 4


def restrict_to_owner(path: str) -> None:
    security = ctypes.WinDLL("advapi32", use_last_error=True)
    descriptor = ctypes.c_void_p()
    if not security.ConvertStringSecurityDescriptorToSecurityDescriptorW(
        _OWNER_ONLY, _SDDL_REVISION_1, ctypes.byref(descriptor), None
    ):
        raise ctypes.WinError(ctypes.get_last_error())
    try:
        if not security.SetFileSecurityW(path, _DACL_SECURITY_INFORMATION, descriptor):
            raise ctypes.WinError(ctypes.get_last_error())
    finally:
        ctypes.WinDLL("kernel32").LocalFree(descriptor)
