package main

import (
	"bytes"
	_ "embed"
	"encoding/csv"
	"fmt"
	"log"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kerf/bench/internal/launch"
	"kerf/internal/result"
)

//go:embed counters.cu
var kernels string

// metrics are the hardware's counters, in the order of figures. An instruction with every lane predicated off makes no request.
var metrics = []string{
	"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
	"l1tex__t_requests_pipe_lsu_mem_global_op_st.sum", "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
	"smsp__inst_executed_op_shared_ld_pred_on_any.sum", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
	"smsp__inst_executed_op_shared_st_pred_on_any.sum", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
	"smsp__thread_inst_executed_per_inst_executed.ratio",
}

func figures(c *result.Counts) (list []float64) {
	for _, count := range []int64{
		c.GlobalLoadRequests, c.GlobalLoadSectors, c.GlobalStoreRequests, c.GlobalStoreSectors,
		c.SharedLoadRequests, c.SharedLoadWavefronts, c.SharedStoreRequests, c.SharedStoreWavefronts,
	} {
		list = append(list, float64(count))
	}
	return append(list, c.ActiveLanes)
}

// countersSpec launches each kernel, and takes as right what it gives without probes.
func countersSpec(names []string) string {
	buffers := "source = 'counters.cu'\n[buffers]\nx = { type = 'f32', size = '2**20', fill = 'uniform(0, 1)' }\npick = { type = 'i32', size = '2**20', fill = 'integers(0, 2**20)' }\n"
	var launches string
	for _, name := range names {
		threads := 256
		if name == "k_block_of_48" {
			threads = 48
		}
		buffers += fmt.Sprintf("y_%s = { type = 'u32', size = '2**18', fill = 0 }\n", name)
		launches += fmt.Sprintf("[[launch]]\nkernel = '%s'\ngrid = 128\nblock = %d\nargs = ['y_%[1]s', 'x', 'pick']\n", name, threads)
	}
	return buffers + launches + strings.ReplaceAll(launches, "[[launch]]", "[[reference]]")
}

func counters(dir string) {
	var names []string
	for _, m := range regexp.MustCompile(`(?m)^KERNEL\((\w+)\)`).FindAllStringSubmatch(kernels, -1) {
		names = append(names, m[1])
	}
	write(dir, "counters.cu", kernels)
	spec := write(dir, "counters.toml", countersSpec(names))
	results, _, err := diagnose("counters", spec)
	must(err)
	output, _ := ncu("--csv", "--page", "raw", "--metrics", strings.Join(metrics, ","), "--kernel-name", "regex:^k_", "--launch-count", strconv.Itoa(len(names)),
		*kerf, "run", spec)
	rows, err := csv.NewReader(bytes.NewReader(output[max(bytes.Index(output, []byte(`"ID"`)), 0):])).ReadAll()
	if err != nil || len(rows) != len(names)+2 {
		log.Fatalf("reading ncu's output: %v\n%s", err, output)
	}
	fmt.Println("kerf/ncu: requests and sectors of global loads and stores, requests and wavefronts of shared ones, active lanes")
	var worstCount, worstLanes float64
	for i, l := range results[0].Launches {
		fmt.Printf("%-17s", l.Kernel)
		for k, ours := range figures(l.Counts) {
			theirs, err := strconv.ParseFloat(strings.ReplaceAll(rows[i+2][slices.Index(rows[0], metrics[k])], ",", ""), 64)
			if err != nil || rows[i+2][slices.Index(rows[0], "Kernel Name")] != l.Kernel {
				log.Fatalf("ncu's row %d is not one for %s: %v", i, l.Kernel, err)
			}
			fmt.Printf(" %g", ours)
			if ours != theirs {
				fmt.Printf("/%g", theirs)
			}
			if off := math.Abs(ours-theirs) / max(theirs, 1); k == len(metrics)-1 {
				worstLanes = max(worstLanes, off)
			} else {
				worstCount = max(worstCount, off)
			}
		}
		fmt.Println()
	}
	fmt.Printf("%s, %d kernels: counts differ by up to %.2f%%, which %s; active lanes by up to %.1f%%, which %s\n", card, len(names),
		100*worstCount, launch.AgainstTarget(worstCount <= 0.02, "2%%"), 100*worstLanes, launch.AgainstTarget(worstLanes <= 0.1, "10%%"))
}
