package device

import "fmt"

// PrintfBytes is how much of what kernels print a Device keeps between two calls of Printed.
const PrintfBytes = 8 << 20

// LimitPrinted cuts text to PrintfBytes, and says so in a last line.
func LimitPrinted(text []byte) string {
	if len(text) <= PrintfBytes {
		return string(text)
	}
	return fmt.Sprintf("%s\n[printf's buffer of %d MiB is full; the rest was dropped]\n", text[:PrintfBytes], PrintfBytes>>20)
}
