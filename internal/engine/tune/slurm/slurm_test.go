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
