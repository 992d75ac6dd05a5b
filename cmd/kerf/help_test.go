package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEveryHelpHasAnExample(t *testing.T) {
	t.Parallel()
	listed := regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	seen := 0
	for queue := [][]string{nil}; len(queue) > 0; queue, seen = queue[1:], seen+1 {
		path := queue[0]
		help, err := exec.Command("kerf", append(path, "--help")...).Output()
		if _, examples, _ := strings.Cut(string(help), "Examples:\n"); err != nil || !strings.Contains(examples, strings.Join(append([]string{"kerf"}, path...), " ")) {
			t.Errorf("kerf %s: %v\n%s", path, err, help)
		}
		if list := listed.FindSubmatch(help); list != nil {
			for line := range strings.Lines(string(list[1])) {
				queue = append(queue, append(path[:len(path):len(path)], strings.Fields(line)[0]))
			}
		}
	}
	if seen < 20 {
		t.Errorf("only %d commands were found", seen)
	}
}

func TestVersion(t *testing.T) {
	newDesk(t).expect(0, "formats: spec 1, result 1, bundle 1", "version")
}

// onTerminal returns what kerf prints there.
func onTerminal(t *testing.T, variables []string, args ...string) string {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer master.Close()
	unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0)
	number, _ := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	command := exec.Command("kerf", args...)
	command.Env, command.Stdout = append(os.Environ(), variables...), terminal
	if err := command.Run(); err != nil {
		t.Fatal(err)
	}
	terminal.Close()
	printed, _ := io.ReadAll(master) // it ends with EIO
	return strings.ReplaceAll(string(printed), "\r", "")
}

func TestColourIsForTerminalsThatWantIt(t *testing.T) {
	args := []string{"merge", "../../internal/result/testdata/format1.jsonl"}
	coloured := onTerminal(t, []string{"TERM=xterm", "NO_COLOR="}, args...)
	piped, _ := exec.Command("kerf", args...).Output()
	if plain := regexp.MustCompile("\x1b\\[\\d*m").ReplaceAllString(coloured, ""); plain == coloured || plain != string(piped) {
		t.Errorf("a terminal got %q, and a pipe %q", coloured, piped)
	}
	for _, variables := range [][]string{{"TERM=xterm", "NO_COLOR=1"}, {"TERM=dumb", "NO_COLOR="}} {
		if got := onTerminal(t, variables, args...); got != string(piped) {
			t.Errorf("with %s: %q", variables, got)
		}
	}
}
