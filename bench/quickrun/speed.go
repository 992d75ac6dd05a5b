package main

import (
	"bufio"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/server"
	"kerf/internal/testkit/soak"
)

// scenario is a command that is repeated, perhaps with an edit before each.
type scenario struct {
	name   string
	edited bool
	extra  []string
}

var (
	unchanged = scenario{name: "unchanged"}
	edited    = scenario{name: "edited", edited: true}
	random    = scenario{name: "-r", extra: []string{"-r"}}
	compared  = scenario{name: "--reference-c", extra: []string{"--reference-c", "zeros"}}
)

// editor changes the kernel's code to something that no cache has seen.
// NVRTC's is keyed on the compiled form, which a comment or a rounded digit would not change.
type editor struct{ source string }

func (e editor) save(edit bool) {
	text := e.source
	if edit {
		text = strings.Replace(text, "0.0f", fmt.Sprintf("%d.0f", rand.IntN(1<<24)), 1)
		if text == e.source {
			log.Fatal("the kernel has no 0.0f to edit")
		}
	}
	must(os.WriteFile("kernel.cu", []byte(text), 0o666))
}

// median times a scenario, after one run to fill the caches.
func (e editor) median(s scenario, runs int, ask soak.Ask) time.Duration {
	var times []time.Duration
	for run := range runs + 1 {
		if run == 0 || s.edited {
			e.save(s.edited)
		}
		started := time.Now()
		answer, err := ask(slices.Concat([]string{"kernel.cu", "-t", "256", "-b", "1024", "-T", "10"}, s.extra)...)
		times = append(times, time.Since(started))
		if err != nil || !strings.HasSuffix(answer, " ms\n\n") {
			log.Fatalf("%s: %q, %v", s.name, answer, err)
		}
	}
	return launch.Median(times[1:])
}

func asProcess(program string) soak.Ask {
	return func(args ...string) (string, error) {
		stdout, _ := launch.Timed(exec.Command(program, args...), nil)
		return string(stdout), nil
	}
}

// serve starts kerf's own server.
func serve(kerf string) (pid int, stop func()) {
	command := exec.Command(kerf, "serve")
	stderr, err := command.StderrPipe()
	must(err)
	must(command.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "serving") {
		log.Fatal(line)
	}
	return command.Process.Pid, func() {
		must(exec.Command(kerf, "serve", "--stop").Run())
		must(command.Wait())
	}
}

// servePipes starts either program's --server.
func servePipes(program string) (pid int, stop func()) {
	command := exec.Command(program, "--server")
	must(command.Start())
	for _, err := os.Stat(server.DefaultPipes + "_resp"); err != nil; _, err = os.Stat(server.DefaultPipes + "_resp") {
		time.Sleep(10 * time.Millisecond)
	}
	return command.Process.Pid, func() {
		must(soak.Send(server.DefaultPipes, "exit"))
		must(command.Wait())
	}
}

func (s sides) compareSpeed(kerf, kernels string) {
	source, err := os.ReadFile(kernels + "/1_RELU.cu")
	must(err)
	e := editor{string(source)}
	must(os.WriteFile("zeros", make([]byte, 256<<20), 0o666))
	show := func(what string, peer, ours time.Duration, target float64) {
		ratio := float64(peer) / float64(ours)
		fmt.Printf("%-44s peer %7.2f ms, kerf %7.2f ms: %6.2f times faster, which %s\n",
			what, peer.Seconds()*1000, ours.Seconds()*1000, ratio, launch.AgainstTarget(ratio >= target, "%g", target))
	}

	oneShot := map[string]time.Duration{}
	for _, sc := range []scenario{unchanged, edited} {
		oneShot[sc.name] = e.median(sc, 9, asProcess(s.peer))
		show("a process, no server, "+sc.name, oneShot[sc.name], e.median(sc, 9, asProcess(s.kerf)), 1)
	}
	_, stop := serve(kerf)
	show("a process, with kerf serve, unchanged", oneShot[unchanged.name], e.median(unchanged, 101, asProcess(s.kerf)), 40)
	show("a process, with kerf serve, edited", oneShot[edited.name], e.median(edited, 21, asProcess(s.kerf)), 10)
	stop()

	scenarios, runs, targets := []scenario{unchanged, edited, random, compared}, []int{101, 21, 11, 7}, []float64{7, 1.3, 20, 30}
	var medians [2][]time.Duration
	for side, program := range []string{s.peer, s.kerf} {
		_, stop := servePipes(program)
		for i, sc := range scenarios {
			count := runs[i]
			if program == s.kerf && !sc.edited {
				count = 101 // a few runs of 2 ms differ by a fifth
			}
			medians[side] = append(medians[side], e.median(sc, count, soak.ThroughPipes(server.DefaultPipes)))
		}
		stop()
	}
	for i, sc := range scenarios {
		show("server against server, "+sc.name, medians[0][i], medians[1][i], targets[i])
	}
}
