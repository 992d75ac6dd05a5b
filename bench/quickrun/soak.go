package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"kerf/bench/internal/launch"
	"kerf/internal/base/human"
	"kerf/internal/server"
	"kerf/internal/testkit/soak"
)

func (s sides) soak(kerf string, requests int) {
	run := func(name string, pid int, ask soak.Ask) {
		fmt.Printf("%s requests %s\n", human.Count(requests), name)
		started := time.Now()
		must(soak.Run(ask, ".", requests, nil, func(done int) {
			own, trial, compile := soak.Resident(pid)
			card, _ := launch.Timed(exec.Command("nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader"), nil)
			fmt.Printf("  after %s: server %s, trial worker %s, compile workers %s, GPU %s\n",
				human.Count(done), human.Bytes(own), human.Bytes(trial), human.Bytes(compile), strings.TrimSpace(string(card)))
		}))
		fmt.Printf("  all answered as they should be, in %v\n", time.Since(started).Round(time.Second))
	}
	pid, stop := servePipes(s.kerf)
	run("through the named pipes", pid, soak.ThroughPipes(server.DefaultPipes))
	stop()
	pid, stop = serve(kerf)
	run("through kerf serve", pid, func(args ...string) (string, error) {
		said, _ := exec.Command(s.kerf, args...).CombinedOutput() // a failure is one of the answers
		return string(said), nil
	})
	stop()
}
