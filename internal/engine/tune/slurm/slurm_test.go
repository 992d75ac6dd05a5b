package slurm

import (
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"

	"pgregory.net/rapid"
)

func TestAQuotedWordIsTextToTheShell(t *testing.T) {
	kerftest.Property(t, func(t *rapid.T) {
		word := rapid.StringMatching("[ -~\r\n\té]{0,12}").Draw(t, "word")
		script := "printf '[%s]' " + quote(word, "next")
		if said, err := exec.Command("/bin/sh", "-c", script).Output(); string(said) != "["+word+"][next]" || strings.Contains(script, "\r\n") {
			t.Fatalf("%q gave %q, %v", script, said, err)
		}
	})
}

func TestOtherResourcesKeepTheGPU(t *testing.T) {
	for given, added := range map[string]string{
		"":                                   "--gres=gpu:2",
		"--gres=lscratch:10":                 "--gres=lscratch:10,gpu:2",
		"--gres lscratch:10 --time=5":        "--gres=lscratch:10,gpu:2",
		"--gres=gpu:1 --gres=gpumem:20g":     "--gres=gpumem:20g,gpu:2",
		"--tres-per-task=cpu=4":              "--gres=gpu:2",
		"--gres-flags=enforce-binding":       "--gres=gpu:2",
		"--gres=lscratch:10,gpu:a100:1":      "",
		"--gres gpu":                         "",
		"--gres=shard:1":                     "",
		"--gres=none":                        "",
		"--gres=lscratch:10 -G1":             "",
		"--gpus-per-node 1":                  "",
		"--tres-per-task=cpu=4,gres/gpu:a=1": "",
	} {
		if got, want := strings.Join(withGPUs(strings.Fields(given), 2), " "), strings.TrimSpace(given+" "+added); got != want {
			t.Errorf("%q became %q, want %q", given, got, want)
		}
	}
	if got := withGPUs(nil, 0); got != nil {
		t.Errorf("the emulator's jobs ask for %q", got)
	}
}

func TestRanges(t *testing.T) {
	if got := ranges([]int{0, 1, 2, 5, 7, 8}); got != "0-2,5,7-8" {
		t.Error(got)
	}
}

func TestOnlyTheArraysOwnTasksCount(t *testing.T) {
	a := array("12;far")
	got := a.tasksIn("CLUSTER: far\n12|0|RUNNING|None\n120|1|RUNNING|None\n12|3|PENDING|ReqNodeNotAvail, a|b\n13|N/A|RUNNING|None\n")
	want := map[int]task{0: {"RUNNING", "None"}, 3: {"PENDING", "ReqNodeNotAvail, a|b"}}
	if !reflect.DeepEqual(got, want) || a.where()[0] != "--clusters=far" {
		t.Errorf("got %v", got)
	}
}
