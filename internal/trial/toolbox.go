package trial

import (
	"embed"
	"encoding/binary"
	"math"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/spec/dtype"
	"kerf/internal/trial/hosttool"
)

//go:embed kernels
var kernels embed.FS

func kernelText(names ...string) (text string) {
	for _, name := range names {
		data, err := kernels.ReadFile("kernels/" + name + ".cuh")
		if err != nil {
			panic(err)
		}
		text += "#line 1 \"kerf/" + name + ".cuh\"\n" + string(data)
	}
	return text
}

// CommonSource gives generated kernels KERF_FOR_EACH and kerf's random numbers.
func CommonSource() string { return kernelText("common") }

// toolbox lists kerf's own programs. They are small, so that they compile side by side while the device starts. The slowest come first.
var toolbox = []struct{ files, kernels []string }{
	{[]string{"pairs", "update"}, []string{"kerf_check_update"}},
	{[]string{"pairs", "check"}, []string{"kerf_check"}},
	{[]string{"pairs", "differ"}, []string{"kerf_differ", "kerf_mark_unwritten"}},
	{[]string{"add_up", "survey"}, []string{"kerf_survey"}},
	{[]string{"fill"}, []string{"kerf_fill"}},
	{[]string{"update_sizes"}, []string{"kerf_update_sizes"}},
	{[]string{"paint"}, []string{"kerf_paint", "kerf_flush", "kerf_idle"}},
	{[]string{"histogram"}, []string{"kerf_histogram"}},
	{[]string{"add_up", "checksum"}, []string{"kerf_checksum"}},
	{[]string{"twister"}, []string{"kerf_twister"}},
}

// ToolboxSources returns the programs that fill, poison and compare.
func ToolboxSources() (sources []string) {
	for _, program := range toolbox {
		sources = append(sources, kernelText("common", "element")+kernelText(program.files...))
	}
	return sources
}

const (
	toolThreads     = 256 // kerf_histogram has a bin for each
	toolBlocksPerSM = 8
)

// launchOver launches a grid-stride kernel over this many items.
func (r *Runner) launchOver(kernel device.Kernel, items int64, args [][]byte) {
	if r.err != nil {
		return
	}
	threads := min(toolThreads, kernel.Resources().MaxThreads)
	most := int64(r.info.SMs * toolBlocksPerSM)
	if r.info.Emulated() {
		most = int64(r.info.SMs) // each block costs the emulator more than another turn of the loop
	}
	blocks := min(items/int64(threads)+1, most)
	r.launch(&device.Launch{
		Kernel: kernel, Grid: device.Dim3{int(blocks), 1, 1}, Block: device.Dim3{threads, 1, 1},
		Carveout: device.DriverCarveout, Args: args,
	})
}

// tool launches one of the toolbox's kernels or, where the memory is the host's, does its work there.
func (r *Runner) tool(name string, items int64, args ...any) {
	if !r.hasTool(name) {
		r.fail(blame.Input.Errorf("the bundle is older than kerf's kernel %s: build it again", name))
		return
	}
	if viewer, isHost := r.dev.(device.Viewer); isHost && hosttool.Has(name) {
		r.do(func() error { return hosttool.Run(viewer, name, pack(args...)) })
		return
	}
	r.launchOver(r.kernel(r.job.Toolbox[name], name), items, pack(args...))
}

func (r *Runner) hasTool(name string) bool { return r.job.Toolbox[name] != "" }

// collect launches a tool whose last parameter points to its result, and returns that as 64-bit words.
func (r *Runner) collect(words int, name string, items int64, args ...any) []uint64 {
	return r.queueCollect(words, name, items, args...)()
}

// queueCollect launches the tool, and leaves the wait for its result to the function that it returns.
func (r *Runner) queueCollect(words int, name string, items int64, args ...any) func() []uint64 {
	place, result := r.reserve(8 * words)
	r.zero(place, int64(8*words))
	r.tool(name, items, append(args, place)...)
	return func() []uint64 {
		values := make([]uint64, words)
		_, _ = binary.Decode(result(), binary.LittleEndian, values)
		return values
	}
}

// pack lays out kernel arguments. An int or a bool becomes C's int.
func pack(args ...any) [][]byte {
	packed := make([][]byte, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case int:
			arg = int32(v)
		case bool:
			arg = map[bool]int32{true: 1}[v]
		case dtype.Type:
			arg = []int32{int32(v.Class), int32(v.Size), int32(v.Mantissa)}
		}
		var err error
		if packed[i], err = binary.Append(nil, binary.LittleEndian, arg); err != nil {
			panic(err)
		}
	}
	return packed
}

// fillPattern repeats a pattern over bytes at dst. With a base, it writes base xor the pattern.
func (r *Runner) fillPattern(dst, base device.Ptr, bytes int64, pattern uint64) {
	r.tool("kerf_paint", bytes/16, dst, base, bytes, pattern)
}

// mismatches is the elements that fail a comparison.
type mismatches struct {
	count, unwritten int64
	first, last      int64
	maxError         float64
}

// differ compares a buffer's bits with those at other or, if that is 0, with a pattern.
func (r *Runner) differ(b *buffer, other device.Ptr, pattern uint64) mismatches {
	return r.queueDiffer(b, other, pattern)()
}

func (r *Runner) queueDiffer(b *buffer, other device.Ptr, pattern uint64) func() mismatches {
	return r.queueCompare("kerf_differ", b, b.at, other, pattern, b.Len, b.Type.Size)
}

func (r *Runner) compare(tool string, b *buffer, args ...any) mismatches {
	return r.queueCompare(tool, b, args...)()
}

func (r *Runner) queueCompare(tool string, b *buffer, args ...any) func() mismatches {
	result := r.queueCollect(5, tool, b.Bytes()/16, args...)
	return func() mismatches {
		v := result()
		return mismatches{int64(v[0]), int64(v[1]), int64(^v[2]), int64(v[3]), math.Float64frombits(v[4])}
	}
}
