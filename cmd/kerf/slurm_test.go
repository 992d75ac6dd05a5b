package main

import (
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const (
	napKernel = `__device__ long long now() {
  long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}
__global__ void k(int* y, int value, int milliseconds) {
  for (const long long end = now() + milliseconds * 1000000ll; now() < end;) {}
  *y = value;
}`
	// Shard 1 of 3 has K = 1, 4 and 7, and spends some seconds on the second. K = 8 is wrong.
	napSpec = `source = "k.cu"
params = { K = "range(9)", WORD = ["plain"] }
buffers.y = { type = "i32", size = 1, expect = "K % 8" }
launch = [{ kernel = "k", grid = 1, block = 1, args = ["y", "K", "1200 * (K == 4)"] }]
`
	// awkward would run a command, or end a line or a quote, if a script took it for more than text.
	awkward = `-a b'c"$(touch hit)` + "`touch hit`;%j\\"
)

func TestSlurm(t *testing.T) {
	t.Parallel()
	withSlurm(t, func(d desk) {
		d.dir = d.path(awkward + "\r\n#")
		os.Mkdir(d.dir, 0o777)
		d.write("k.cu", napKernel)
		d.write(awkward+".toml", napSpec)
		c := cluster{d}
		c.requeuedTaskResumes()
		c.killedTaskIsNamedAndRunAgain()
		c.jobsOutliveKerfButNotCtrlC()
		c.finalistsGetAJob()
		c.bundleNeedsNoSources()
		c.refusals()
		if _, err := os.Stat(d.path("hit")); err == nil {
			t.Error("a path was run as a command")
		}
	})
}

type cluster struct{ desk }

func (c cluster) command(out string, more ...string) []string {
	return slices.Concat([]string{"tune", "--slurm", "3", "--out", out, "--set", "WORD=" + awkward, "--sbatch", "--comment 'two words' --time=5"}, more, []string{"--", awkward + ".toml"})
}

func (c cluster) read(name string) string {
	text, _ := os.ReadFile(c.path(name))
	return string(text)
}

// napping starts a tuning, and returns its job when shard 1 has one result and is at its slow one.
func (c cluster) napping(out string, more ...string) (process, string) {
	p := c.start("kerf", c.command(out, more...)...)
	c.await(p, "submitted shard 0-2 of 3 as job")
	eventually(c.T, "shard 1 has a result", func() bool { return strings.Contains(c.read(out+".shards/1-of-3.jsonl"), `"status"`) })
	return p, regexp.MustCompile(`as job (\d+)`).FindStringSubmatch(p.said.String())[1]
}

func (c cluster) ends(p process, status int, want string) {
	c.Helper()
	p.Wait()
	if p.ProcessState.ExitCode() != status || !strings.Contains(p.said.String(), want) {
		c.Fatalf("%v, want status %d and %q in:\n%s", p.ProcessState, status, want, p.said)
	}
}

// holdsEachOnce looks at the lines themselves, of the merged file and of the shards' together.
func (c cluster) holdsEachOnce(out string) {
	c.Helper()
	shards := c.read(out+".shards/0-of-3.jsonl") + c.read(out+".shards/1-of-3.jsonl") + c.read(out+".shards/2-of-3.jsonl")
	for _, text := range []string{c.read(out), shards} {
		for k := range 9 {
			if strings.Count(text, fmt.Sprintf(`"params":{"K":%d,"WORD":%q}`, k, awkward)) != 1 || strings.Count(text, `"status"`) != 9 {
				c.Fatalf("K=%d is not there exactly once:\n%s", k, text)
			}
		}
	}
}

func (c cluster) requeuedTaskResumes() {
	const out = awkward + ".jsonl"
	p, job := c.napping(out, "--sbatch", "--gres=scratch:2")
	if said := c.output("squeue", "--noheader", "--format=%k %b", "--jobs", job+"_1"); !strings.Contains(said, "two words") || !strings.Contains(said, "gpu:1") || !strings.Contains(said, "scratch:2") {
		c.Errorf("the job was submitted with %s", said)
	}
	c.expect(2, "another kerf is waiting", c.command(out)...)
	c.output("scontrol", "requeue", job+"_1")
	c.ends(p, 0, "8 of 9 configurations passed")
	if strings.Contains(c.read(out), `"kind":"cpu"`) != strings.Contains(p.said.String(), "the jobs found no GPU") {
		c.Errorf("the note about the emulator does not fit the results:\n%s", p.said)
	}
	if log := c.read(out + ".shards/1-of-3.log"); !strings.Contains(log, "holds 1 of the 3 results") || !regexp.MustCompile(`[1-8] of 9 tried.* running`).MatchString(p.said.String()) {
		c.Errorf("the task did not resume, or its progress was not shown:\n%s%s", log, p.said)
	}
	c.holdsEachOnce(out)
	if said := c.expect(0, "8 of 9 configurations passed", c.command(out)...); strings.Contains(said, "submitted") {
		c.Errorf("nothing was missing, but:\n%s", said)
	}
}

func (c cluster) killedTaskIsNamedAndRunAgain() {
	p, job := c.napping("killed.jsonl", "--device", "cpu")
	c.output("scancel", "--signal=KILL", "--batch", job+"_1")
	c.ends(p, 3, "1 shard of 3 did not finish (1); the same command runs only what is missing\n  shard 1/3: it ended as ")
	if held := strings.Count(c.read("killed.jsonl"), `"status"`); held != 7 {
		c.Errorf("the merged file has %d results, and should have the 7 so far", held)
	}
	c.expect(0, "submitted shard 1 of 3 as job", c.command("killed.jsonl", "--device", "cpu")...)
	c.holdsEachOnce("killed.jsonl")
}

func (c cluster) jobsOutliveKerfButNotCtrlC() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // under nohup, kerf would otherwise inherit an ignored SIGHUP
	held := c.command("held.jsonl", "--sbatch", "--hold")
	p := c.start("kerf", held...)
	c.await(p, "3 pending (JobHeldUser)")
	p.Process.Signal(syscall.SIGHUP)
	p.Wait()
	p = c.start("kerf", held...)
	c.await(p, "3 pending (JobHeldUser)")
	p.Process.Signal(syscall.SIGINT)
	c.ends(p, 130, "cancelled job")
	if left := c.output("squeue", "--noheader"); left != "" || strings.Contains(p.said.String(), "submitted") {
		c.Errorf("it left %q, after:\n%s", left, p.said)
	}
}

// finalistsGetAJob plants a time, since the emulator takes none and so needs no final.
func (c cluster) finalistsGetAJob() {
	const shard = "killed.jsonl.shards/0-of-3.jsonl"
	c.write(shard, strings.Replace(c.read(shard), `"time_us":null`, `"time_us":{"median":5,"low":5,"high":5,"samples":9}`, 1))
	said := c.expect(0, "submitted the finalists as job", c.command("killed.jsonl", "--device", "cpu")...)
	if merged := c.read("killed.jsonl"); strings.Contains(said, "submitted shard") || strings.Count(merged, `"finalist":true`) != 1 || strings.Contains(merged, `"median"`) {
		c.Errorf("the planted result was not tried again:\n%s%s", said, merged)
	}
	c.holdsEachOnce("killed.jsonl")
}

func (c cluster) bundleNeedsNoSources() {
	os.Mkdir(c.path("bundled"), 0o777)
	build := func(k string) {
		c.expect(0, "", "build", "--arch", "sm_90", "--set", k, "--out", "bundled/k.kerf", "--", awkward+".toml")
	}
	build("K=1")
	elsewhere := c.desk
	elsewhere.dir = c.path("bundled")
	elsewhere.expect(0, "1 of 1 configuration passed", "tune", "k.kerf", "--slurm", "1", "--out", "r.jsonl")
	build("K=2")
	elsewhere.expect(2, "k.kerf has changed", "tune", "k.kerf", "--slurm", "1", "--out", "r.jsonl")
}

func (c cluster) refusals() {
	c.expect(3, "invalid partition", c.command("other.jsonl", "--sbatch", "--partition=none")...)
	c.expect(2, "holds the work of --slurm 3", c.command("killed.jsonl", "--slurm", "2")...)
	c.write("k.cu", "// edited\n"+napKernel)
	c.expect(2, "no longer hold: k.cu has changed", c.command("killed.jsonl", "--device", "cpu")...)
	c.expect(0, "2 trials in all", c.command("killed.jsonl", "--fresh", "--slurm", "2", "--budget", "2", "--strategy", "exhaustive")...)
	os.Remove(c.path("k.cu"))
	c.expect(3, "k.cu: no such file or directory", c.command("other.jsonl", "--slurm", "1")...)
}
