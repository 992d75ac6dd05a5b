package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kerf/internal/testkit/kerftest"
)

// The stand-in driver describes a card and can do nothing with it. The stand-in
// NVML logs its calls, so no real clock is ever touched.
const (
	standInDriver = `#include <stdlib.h>
#include <string.h>
int cuInit() { return getenv("INIT_STATUS") ? atoi(getenv("INIT_STATUS")) : 0; }
int cuDriverGetVersion(int* v) { *v = 99000; return 0; }
int cuDeviceGetCount(int* n) { *n = 1; return 0; }
int cuDeviceGet(int* d) { *d = 0; return 0; }
int cuDeviceGetName(char* name) { strcpy(name, "Stand-in"); return 0; }
int cuDeviceGetUuid_v2(char* uuid) { memset(uuid, 0xAB, 16); return 0; }
int cuDeviceGetAttribute(int* v, int which) { *v = which == 75 ? 9 : which == 76 ? 0 : 1024; return 0; }
int cuDeviceTotalMem_v2(long* bytes) { *bytes = 1; return 0; }
`
	standInNVML = `#include <stdio.h>
#include <stdlib.h>
#define LOG(...) { FILE* f = fopen(getenv("NVML_LOG"), "a"); fprintf(f, __VA_ARGS__); fclose(f); }
int nvmlInit_v2() { LOG("init\n") return 0; }
int nvmlDeviceGetHandleByUUID(char* uuid, long* card) { *card = uuid[4] == 'a' ? 42 : 0; return 0; }
int nvmlDeviceSetGpuLockedClocks(long card, int low, int high) { LOG("lock %ld %d %d\n", card, low, high) return low == 999 ? 4 : 0; }
int nvmlDeviceResetGpuLockedClocks(long card) { LOG("unlock %ld\n", card) return 0; }
int nvmlDeviceGetClockInfo() { return 3; }
int nvmlDeviceGetCurrentClocksThrottleReasons() { return 3; }
int nvmlDeviceGetComputeRunningProcesses_v3() { return 3; }
`
)

// withDriver builds both stand-ins. The driver's other functions return the status rest.
func withDriver(t *testing.T, driver string, rest int, options ...string) desk {
	d := newDesk(t)
	stubs := ""
	sources, _ := filepath.Glob("../../internal/device/nvidia/driver/*.go")
	for _, path := range sources {
		text, _ := os.ReadFile(path)
		for _, name := range regexp.MustCompile(`declare\("(\w+)"\)`).FindAllSubmatch(text, -1) {
			stubs += fmt.Sprintf("__attribute__((weak)) int %s() { return %d; }\n", name[1], rest)
		}
	}
	d.write("stubs.c", stubs)
	d.write("driver.c", driver)
	d.write("nvml.c", standInNVML)
	for library, args := range map[string][]string{"libcuda.so.1": append(options, "driver.c", "stubs.c"), "libnvidia-ml.so.1": {"nvml.c"}} {
		cc := exec.Command("cc", append(args, "-shared", "-fPIC", "-o", library)...)
		cc.Dir = d.dir
		if log, err := cc.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
	}
	return d.with("LD_LIBRARY_PATH="+d.dir, "NVML_LOG="+d.path("log"))
}

func standIns(t *testing.T) desk {
	d := withDriver(t, standInDriver, 999)
	d.write("k.cu", `extern "C" __global__ void kernel() {}`)
	return d
}

func TestClockSpeed(t *testing.T) {
	if kerftest.WantGPU() {
		t.Skip("it lifts KERF_DENY, which has no place beside a real card")
	}
	t.Parallel()
	d := standIns(t)
	for _, c := range []struct{ deny, mhz, device, said, call string }{
		{"", "1200", "cuda", "starting Stand-in", "lock 42 1200 1200"},
		{"managed", "1", "cuda", "starting Stand-in", "unlock 42"},
		{"", "999", "cuda", "--clock-speed 999: only root may change", "lock 42 999 999"},
		{"clocks,managed", "1200", "cuda", "--clock-speed is refused: KERF_DENY denies clocks", ""},
		{"clocks", "1", "cuda", "KERF_DENY denies clocks", ""},
		{"clock", "1200", "cuda", `the unknown word "clock"`, ""},
		{"", "1200", "cpu", "does nothing on the emulator", ""},
	} {
		os.Remove(d.path("log"))
		status := map[string]int{"cuda": 3, "cpu": 0}[c.device]
		d.with("KERF_DENY="+c.deny).expect(status, c.said, append([]string{"run"}, small("k.cu", "--device", c.device, "--clock-speed", c.mhz)...)...)
		log, _ := os.ReadFile(d.path("log"))
		if c.call == "" && len(log) > 0 || c.call != "" && !slices.Contains(strings.Split(string(log), "\n"), c.call) {
			t.Errorf("%+v: NVML got %q", c, log)
		}
	}
}

func TestABrokenDriverIsNoReasonToEmulate(t *testing.T) {
	t.Parallel()
	d := standIns(t)
	args := append([]string{"run"}, small("k.cu")...)
	d.with("INIT_STATUS=803").expect(3, "the NVIDIA driver is installed but does not start", args...)
	d.with("INIT_STATUS=803").expect(3, "missing   a working driver", "doctor")
	d.with("INIT_STATUS=100").expect(0, "so kernels run on the emulator", args...)
}
