package worker

import "golang.org/x/sys/unix"

// ReserveDescriptors makes room in the kernel's table of this process's files, for the pipes of many workers.
// Each time that a process with threads outgrows that table, its next open waits for about 25 ms.
// So a caller runs this while it waits for something else.
func ReserveDescriptors() {
	const highest = 1000 // under the usual limit
	if fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, highest); err == nil {
		unix.Close(fd)
	}
}
