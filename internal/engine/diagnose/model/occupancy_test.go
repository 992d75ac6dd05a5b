package model

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kerf/internal/device"
	"kerf/internal/testkit/kerftest"
)

func TestOccupancyIsThatOfNVIDIAsCalculator(t *testing.T) {
	program := filepath.Join(t.TempDir(), "occupancy")
	if log, err := exec.Command("cc", "-isystem", filepath.Dir(kerftest.Toolkit(t).Header("cuda_occupancy.h")), "testdata/occupancy.c", "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	cards := [][3]int{ // the compute capability, and an SM's threads and KiB of shared memory
		{70, 2048, 96}, {72, 2048, 96}, {75, 1024, 64}, {80, 2048, 164}, {86, 1536, 100}, {87, 1536, 164}, {88, 1536, 100}, {89, 1536, 100},
		{90, 2048, 228}, {100, 2048, 228}, {101, 1536, 228}, {103, 2048, 228}, {110, 1536, 228}, {120, 1536, 100}, {121, 1536, 100},
	}
	random := rand.New(rand.NewPCG(1, 1))
	var cases, got []string
	for _, card := range cards {
		if card[0] == 110 && kerftest.Toolkit(t).Major == 12 {
			continue // CUDA 12 calls it 101
		}
		for range 2000 {
			l := Launch{Card: device.Info{CC: card[0], ThreadsPerSM: card[1], SharedPerSM: card[2] << 10}}
			l.Block = device.Dim3{1 + random.IntN(1024>>random.IntN(6)), 1, 1}
			registers, shared := 1+random.IntN(255>>random.IntN(4)), random.IntN(l.Card.SharedPerSM>>random.IntN(9))
			blocks, _ := l.Fit(registers, shared)
			cases, got = append(cases, fmt.Sprintln(card[0], card[1], l.Card.SharedPerSM, l.Threads(), registers, shared)), append(got, fmt.Sprint(blocks))
		}
	}
	calculator := exec.Command(program)
	calculator.Stdin = strings.NewReader(strings.Join(cases, ""))
	said, err := calculator.Output()
	want := strings.Fields(string(said))
	if err != nil || len(want) != len(got) {
		t.Fatalf("%v after %d cases", err, len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("got %s blocks, want %s, for %s", got[i], want[i], cases[i])
		}
	}
}
