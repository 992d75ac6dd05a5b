package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"kerf/bench/internal/launch"
	"kerf/internal/base/human"
	"kerf/internal/result"
	"kerf/internal/testkit/procfs"
)

const (
	unmanaged = "0Copy,MemCopy,CpAsync,CpHpglk,CpPglAs"
	// judgedFrom is the size from which kerf must be as fast as the peer. Below it the cost of a call from Go shows.
	judgedFrom = 1 << 20
)

// pairs holds one size and strategy's medians, turn by turn: overall, of the CPU's access, and of the rest.
type pairs struct {
	size         int64
	strategy     string
	ours, theirs [3][]float64
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// takeTurns stops kerf after each result, and lets the peer make the same runs.
// On a shared host the speed of memory drifts by more than the target within seconds.
func takeTurns(peerPath, sides string, rounds, runs int) (all []*pairs) {
	peer := exec.Command(peerPath, strconv.Itoa(runs))
	requests, replies := must(peer.StdinPipe()), must(peer.StdoutPipe())
	defer requests.Close()
	dir := must(os.MkdirTemp("", "kerf-bench-"))
	defer os.RemoveAll(dir)
	ours := exec.Command(*kerf, "memory", repeatedProduct(dir, sides, rounds), "--strategy", unmanaged, "--kernel-iterations", strconv.Itoa(runs), "--out", "/dev/fd/3")
	lines, out, err := os.Pipe()
	var said strings.Builder
	peer.Stderr, ours.Stderr, ours.ExtraFiles = os.Stderr, &said, []*os.File{out}
	ours.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // or it would wait on its full pipe for ever
	if err != nil || peer.Start() != nil || ours.Start() != nil {
		log.Fatalf("cannot start %s and %s", peerPath, *kerf)
	}
	out.Close()

	var header result.Header
	decoder := json.NewDecoder(lines)
	_ = decoder.Decode(&header) // without one, kerf's exit status says why
	processes := append(procfs.Workers(ours.Process.Pid, "trial"), ours.Process.Pid)
	signal := func(s syscall.Signal) {
		for _, pid := range processes {
			_ = syscall.Kill(pid, s) // after its last result it may be gone
		}
	}
	for r := new(result.Result); decoder.Decode(r) == nil; r = new(result.Result) {
		if r.Status != result.OK || r.Time == nil {
			log.Fatalf("%s at %s on %s: %s, time %v: %s", r.Strategy, r.Problem, header.Device.Name, r.Status, r.Time, r.Message)
		}
		signal(syscall.SIGSTOP)
		side, _ := r.Problem.Get("n")
		fmt.Fprintln(requests, side, r.Strategy)
		var theirs [3]float64
		_, err := fmt.Fscan(replies, &theirs[0], &theirs[1], &theirs[2])
		signal(syscall.SIGCONT)
		if err != nil {
			log.Fatalf("the peer did not answer for %s at %s: %v", r.Strategy, r.Problem, err)
		}
		at := slices.IndexFunc(all, func(p *pairs) bool { return p.size == r.Size && p.strategy == r.Strategy })
		if at < 0 {
			at, all = len(all), append(all, &pairs{size: r.Size, strategy: r.Strategy})
		}
		for i, phase := range []result.Phase{r.Phases.Overall, r.Phases.CPUAccess, r.Phases.CallsAndWait} {
			all[at].ours[i], all[at].theirs[i] = append(all[at].ours[i], phase.Median), append(all[at].theirs[i], theirs[i])
		}
	}
	if err := ours.Wait(); err != nil {
		log.Fatalf("%s: %v\n%s", ours, err, &said)
	}
	fmt.Printf("%s, medians of %d turns: kerf's µs, the peer's, and the ratio of neighbouring turns\n", header.Device.Name, rounds)
	fmt.Printf("%16s %25s %25s %25s\n", "", "overall", "CPU access", "launch, copies and wait")
	return all
}

// repeatedProduct writes the built-in spec with a problem for each side and round.
func repeatedProduct(dir, sides string, rounds int) (path string) {
	text := must(os.ReadFile("internal/engine/memory/product.toml"))
	text = regexp.MustCompile(`(?m)^n = .*$`).ReplaceAll(text, fmt.Appendf(nil, "n = [%s]\nround = \"range(%d)\"", sides, rounds))
	path = filepath.Join(dir, "product.toml")
	if err := errors.Join(os.WriteFile(path, text, 0o666), os.Symlink(must(filepath.Abs("internal/engine/memory/product.cu")), filepath.Join(dir, "product.cu"))); err != nil {
		log.Fatal(err)
	}
	return path
}

func (p *pairs) print() {
	fmt.Printf("%7s %8s", human.Bytes(p.size), p.strategy)
	var ratios [3][]float64
	for part, ours := range p.ours {
		for turn, our := range ours {
			ratios[part] = append(ratios[part], our/p.theirs[part][turn])
		}
		fmt.Printf(" %9.1f %9.1f %5.3f", launch.Median(ours), launch.Median(p.theirs[part]), launch.Median(ratios[part]))
	}
	overall := result.Summarize(ratios[0], 1)
	fmt.Printf("  95%%: %.2f to %.2f", overall.Low, overall.High)
	if p.size >= judgedFrom {
		fmt.Print(", ", launch.AgainstTarget(launch.Median(ratios[0]) <= 1.05, "1.05"))
	}
	fmt.Println()
}
