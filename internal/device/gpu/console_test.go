package gpu

import (
	"strings"
	"testing"

	"kerf/internal/device"
)

func TestConsoleIsBounded(t *testing.T) {
	c, err := newConsole()
	if err != nil {
		t.Fatal(err)
	}
	defer c.file.Close()
	line := strings.Repeat("x", 99_999) + "\n"
	for range 300 {
		c.file.WriteString(line) // like the driver, this goes on after a failure
	}
	if info, _ := c.file.Stat(); info.Size() > consoleBytes {
		t.Errorf("the file grew to %d bytes", info.Size())
	}
	if text := c.drain(); len(text) > device.PrintfBytes+100 || !strings.HasPrefix(text, line) || !strings.HasSuffix(text, "the rest was dropped]\n") {
		t.Errorf("got %d bytes", len(text))
	}
	c.file.WriteString("next")
	if text := c.drain(); text != "next" || c.drain() != "" {
		t.Errorf("got %d bytes after the flood", len(text))
	}
}
