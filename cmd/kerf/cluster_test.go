package main

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// insideVariable marks the copy of the test program that has a network of its own.
const insideVariable = "KERF_TEST_INSIDE"

// slurmConf describes two nodes, each with a pretend GPU. A short cred_expire lets a requeued task start again soon.
const slurmConf = `ClusterName=kerf
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=DIR/munge,cred_expire=5
StateSaveLocation=DIR
SlurmctldPidFile=DIR/controller.pid
SlurmdPidFile=DIR/%n.pid
SlurmdSpoolDir=DIR/%n
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=100000
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu,scratch
NodeName=left NodeHostname=localhost NodeAddr=127.0.0.1 Port=7001 CPUs=1 Gres=gpu:1,scratch:10
NodeName=right NodeHostname=localhost NodeAddr=127.0.0.1 Port=7002 CPUs=1 Gres=gpu:1,scratch:10
PartitionName=all Nodes=left,right Default=YES
`

// withSlurm gives test a private Slurm. For that it runs the calling test again in a network
// namespace, where no port is taken and no real cluster is within reach.
func withSlurm(t *testing.T, test func(desk)) {
	if os.Getenv(insideVariable) != "" {
		test(startSlurm(t))
		return
	}
	lack := func(what string) {
		if os.Getenv("KERF_TEST_SLURM") == "1" {
			t.Fatal("KERF_TEST_SLURM=1, but " + what)
		}
		t.Skip(what)
	}
	for _, program := range []string{"munged", "slurmctld", "slurmd", "sbatch", "ip"} {
		if _, err := exec.LookPath(program); err != nil {
			lack("there is no " + program)
		}
	}
	if os.Geteuid() != 0 {
		lack("only root can start Slurm")
	}
	program, _ := os.Executable()
	var said transcript
	inside := exec.Command(program, "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=5m")
	inside.Env, inside.Stdout, inside.Stderr = append(os.Environ(), insideVariable+"=1"), &said, &said
	inside.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS}
	if err := inside.Start(); err != nil {
		lack("no network namespace can be made: " + err.Error())
	}
	if err := inside.Wait(); err != nil || !strings.Contains(said.String(), "--- PASS: "+t.Name()) {
		t.Fatalf("%v:\n%s", err, &said)
	}
}

func startSlurm(t *testing.T) desk {
	d := newDesk(t)
	d = d.with("SLURM_CONF=" + d.path("slurm.conf"))
	if err := syscall.Sethostname([]byte("localhost")); err != nil {
		t.Fatal(err)
	}
	d.output("ip", "link", "set", "lo", "up")
	d.output("ip", "address", "add", "127.0.0.2/8", "dev", "lo") // with only 127.0.0.1, no name resolves
	d.write("slurm.conf", strings.ReplaceAll(slurmConf, "DIR", d.dir))
	d.write("gres.conf", "Name=gpu File=/dev/null\nName=scratch Count=10 Flags=CountOnly\n")
	d.write("key", rand.Text()+rand.Text())
	d.start("munged", "--foreground", "--force", "--key-file=key", "--socket="+d.path("munge"), "--pid-file="+d.path("munge.pid"), "--seed-file="+d.path("seed"))
	eventually(t, "munged listens", func() bool { _, err := os.Stat(d.path("munge")); return err == nil })
	daemons := []process{d.start("slurmctld", "-D"), d.start("slurmd", "-D", "-N", "left"), d.start("slurmd", "-D", "-N", "right")}
	t.Cleanup(func() {
		if t.Failed() {
			for _, daemon := range daemons {
				t.Log(daemon.said)
			}
			d.start("scancel", "--me").Wait()
		}
	})
	eventually(t, "both nodes are idle", func() bool {
		p := d.start("sinfo", "--noheader", "--states=idle", "--format=%D")
		return p.Wait() == nil && p.said.String() == "2\n"
	})
	return d
}

// output runs a command that must succeed.
func (d desk) output(program string, args ...string) string {
	d.Helper()
	p := d.start(program, args...)
	if err := p.Wait(); err != nil {
		d.Fatalf("%s %q: %v: %s", program, args, err, p.said)
	}
	return p.said.String()
}
