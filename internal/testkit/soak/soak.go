// Package soak sends a server a long mix of good and bad requests, for a test and for a benchmark.
package soak

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"kerf/internal/testkit/procfs"
)

// Ask sends a server QuickRunCUDA's flags, and returns its output and errors.
type Ask func(args ...string) (string, error)

// ThroughPipes is a client of the named pipes with this prefix.
func ThroughPipes(prefix string) Ask {
	return func(args ...string) (string, error) {
		if err := Send(prefix, "'"+strings.Join(args, "' '")+"'"); err != nil {
			return "", err
		}
		answer, err := os.ReadFile(prefix + "_resp")
		return string(answer), err
	}
}

// Send writes a command, and leaves its answer unread.
func Send(prefix, command string) error {
	pipe, err := os.OpenFile(prefix+"_cmd", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer pipe.Close()
	_, err = pipe.WriteString(command)
	return err
}

// The kernel prints what an earlier request could have left, plus its argument.
const kernel = `__device__ int launches;
extern "C" __global__ void kernel(unsigned* A, unsigned* B, unsigned* C, int add, int far) {
  if (launches++ == 0) printf("sum %d\n", launches + B[0] + C[0] + add + EDIT);
  A[0]++, B[0]++, C[far * (1ll << 20)] = 7;
}`

// Run checks the answer to each of count requests, which all get the common
// flags. Faults come early and late, and check is called at three points of the
// fault-free requests between, since replacing a worker would hide what it has leaked.
func Run(ask Ask, dir string, count int, common []string, check func(done int)) error {
	source, dump := filepath.Join(dir, "soak.cu"), filepath.Join(dir, "soak.bin")
	if err := os.WriteFile(source, []byte(kernel), 0o666); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	faultFreeFrom, faultFreeTo, faultEvery := count*3/10, count*19/20, max(count/50, 30)
	for i := range count {
		edit, want := 0, ""
		args := []string{source, "-t", "1", "-0", fmt.Sprint(i)}
		// After a plain request the buffers are the same ones each time.
		checked := i == faultFreeFrom || i == (faultFreeFrom+faultFreeTo)/2 || i == faultFreeTo
		switch kind := random.IntN(100); {
		case checked:
		case i == 0:
			args = append(args, "-C", "64", "--dump-c", dump)
		case i%faultEvery == 1 && (i < faultFreeFrom*3/4 || i > faultFreeTo):
			args, want = append(args, "-1", "2000000"), "kerf: fault: "
		case kind < 3:
			args, want = append(args, "-H", "#define EDIT undefined"), `identifier "undefined" is undefined`
		case kind < 8:
			args, want = append(args, "--no-such-flag"), "unknown flag: --no-such-flag"
		case kind < 11:
			args, want = append(args, "-t", "4096"), "kerf: launch_error: "
		case kind < 17:
			edit = i
		case kind < 27:
			args = append(args, "-r", "--randomSeed", fmt.Sprint(i%3))
		case kind < 37:
			args = append(args, "-A", fmt.Sprint(1+i))
		case kind < 42:
			args = append(args, "-C", "64", "--reference-c", dump)
		case kind < 70:
			args = append(args, "-T", "10")
		}
		if want == "" {
			want = fmt.Sprintf("sum %d\n", 1+i+edit)
		}
		args = append(append([]string{"-H", fmt.Sprint("#define EDIT ", edit)}, common...), args...)
		started := time.Now()
		got, err := ask(args...)
		if passes := strings.HasPrefix(want, "sum"); err != nil || !strings.Contains(got, want) || passes && (strings.Contains(got, "kerf:") || strings.Contains(got, "difference")) {
			return fmt.Errorf("request %d, %q, after %v: got %q, %v; want %q", i, args, time.Since(started), got, err, want)
		}
		if checked {
			check(i)
		}
	}
	return nil
}

// Resident is the memory of a server and all its workers.
func Resident(pid int) (server, trial, compile int64) {
	sum := func(role string) (bytes int64) {
		for _, worker := range procfs.Workers(pid, role) {
			bytes += procfs.Resident(worker)
		}
		return bytes
	}
	return procfs.Resident(pid), sum("trial"), sum("compile")
}
