"""The system-call filter. A call through a foreign ABI kills the process."""

import errno
import os

# Ways into other processes, out of the namespaces, or into parts of the kernel that no agent needs.
DENIED = """
    ptrace process_vm_readv process_vm_writev process_madvise kcmp pidfd_getfd
    mount umount umount2 pivot_root chroot open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr
    unshare setns name_to_handle_at open_by_handle_at keyctl add_key request_key
    bpf perf_event_open userfaultfd io_uring_setup io_uring_enter io_uring_register
    kexec_load kexec_file_load init_module finit_module delete_module reboot swapon swapoff
    acct quotactl quotactl_fd syslog lookup_dcookie iopl ioperm modify_ldt vhangup vmsplice
    inotify_init inotify_init1 fanotify_init
""".split()  # noqa: SIM905
# These seem to succeed, because libraries expect them to, and do nothing. An agent thus cannot leave
# its core, nor signal another sandbox by locking a file that both can see.
IGNORED = ("sched_setaffinity", "flock")
# Linux's numbers on x86-64 and ARM64, written out because a container's host may not be Linux.
_F_SETLK, _F_SETLKW, _F_OFD_SETLK, _F_OFD_SETLKW, _F_SETLEASE, _F_NOTIFY = 6, 7, 37, 38, 1024, 1026
IGNORED_FCNTLS = (_F_SETLK, _F_SETLKW, _F_OFD_SETLK, _F_OFD_SETLKW)
DENIED_FCNTLS = (_F_SETLEASE, _F_NOTIFY)
TIOCSTI = 0x5412
# Process 1 is ours, and shares the agent's user. With a lowered limit it would die as if by our fault.
OUR_PROCESS = 1
# The network namespace holds these. It does not hold vsock.
_AF_UNIX, _AF_INET, _AF_INET6 = 1, 2, 10
_FAMILIES = (_AF_UNIX, _AF_INET, _AF_INET6)
_CLONE_NEWUSER = 0x10000000
_LOW_32_BITS = 0xFFFFFFFF


def compile_filter() -> bytes:
    """The BPF program. Raises ImportError or RuntimeError without libseccomp."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)

    def answer(code: int, call: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) != -1:
            rules.add_rule(seccomp.ERRNO(code), call, *conditions)

    # The kernel reads only an int, so a rule on all 64 bits could be passed by setting a high one.
    def int_argument(index: int, value: int) -> object:
        return seccomp.Arg(index, seccomp.MASKED_EQ, _LOW_32_BITS, value)

    for call in DENIED:
        answer(errno.EPERM, call)
    for call in IGNORED:
        answer(0, call)
    for command in IGNORED_FCNTLS:
        answer(0, "fcntl", int_argument(1, command))
    for command in DENIED_FCNTLS:
        answer(errno.EPERM, "fcntl", int_argument(1, command))
    answer(errno.EPERM, "ioctl", int_argument(1, TIOCSTI))
    answer(errno.EPERM, "prlimit64", int_argument(0, OUR_PROCESS))
    answer(errno.EPERM, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_NEWUSER, _CLONE_NEWUSER))
    # A filter cannot read clone3's flags. The C library falls back to clone.
    answer(errno.ENOSYS, "clone3")
    for call in ("socket", "socketpair"):
        answer(errno.EAFNOSUPPORT, call, seccomp.Arg(0, seccomp.GT, max(_FAMILIES)))
        for family in set(range(max(_FAMILIES))) - set(_FAMILIES):
            answer(errno.EAFNOSUPPORT, call, seccomp.Arg(0, seccomp.EQ, family))
    with os.fdopen(os.memfd_create("filter"), "r+b") as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
