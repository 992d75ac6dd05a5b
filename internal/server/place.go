package server

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// SocketPath is where this user's server listens.
func SocketPath() string {
	if path := os.Getenv("KERF_SOCKET"); path != "" {
		return path
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		return filepath.Join(dir, "kerf", "socket")
	}
	return filepath.Join(os.TempDir(), fmt.Sprint("kerf-", os.Geteuid()), "socket")
}

func isOurs(info os.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// sameUser reports whether the other end of a connection runs as this user.
// Each end would otherwise hand the other its code, or its environment.
func sameUser(connection *net.UnixConn) (same bool) {
	if raw, err := connection.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
			same = err == nil && int(peer.Uid) == os.Geteuid()
		})
	}
	return same
}

// build identifies this program. The linker puts its build ID near the start.
var build = sync.OnceValue(func() string {
	hash := sha256.New()
	if self, err := os.Open("/proc/self/exe"); err == nil {
		_, _ = io.CopyN(hash, self, 8<<10)
		self.Close()
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
})
