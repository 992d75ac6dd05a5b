package call

import (
	"slices"

	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/device/nvidia/driver"
	"kerf/internal/spec"
	"kerf/internal/spec/function"
	"kerf/internal/spec/space"
	"kerf/internal/trial"
	"kerf/internal/trial/job"
)

// Layout is a configuration's launches, with holes for the arguments. A caller makes them in its own process.
type Layout struct {
	Params space.Point `json:"params"`
	// Images holds each cubin, by its hash.
	Images   map[string][]byte `json:"images"`
	Launches []Launch          `json:"launches"`
	// Bytes has the size of each buffer. The caller allocates those that it was not given.
	Bytes map[string]int64 `json:"bytes"`
	// Symbols are to be copied from their buffers before the first launch.
	Symbols []Symbol `json:"symbols"`
	// Free lists the numbers whose values reach only Holes, so that this Layout holds for any.
	Free []string `json:"free"`
}

// Symbol is a variable of an image.
type Symbol struct {
	Image    string `json:"image"`
	Variable string `json:"variable"`
	Buffer   string `json:"buffer"`
}

// Launch is one of a Layout's.
type Launch struct {
	Kernel string `json:"kernel"`
	Image  string `json:"image"`
	Symbol string `json:"symbol"`
	// Grids holds one grid or, where it uses blocks_per_sm, one for each value from 1 up.
	Grids       []device.Dim3 `json:"grids"`
	Block       device.Dim3   `json:"block"`
	Cluster     device.Dim3   `json:"cluster,omitzero"`
	Shared      int           `json:"shared"`
	Carveout    int           `json:"carveout"`
	Cooperative bool          `json:"cooperative"`
	Zero        []string      `json:"zero"`
	// Args has the bytes of each parameter.
	Args  [][]byte `json:"args"`
	Holes []Hole   `json:"holes"`
}

// Hole is a place in one of a Launch's Args.
type Hole struct {
	Arg int `json:"arg"`
	At  int `json:"at"`
	// Name is that of a number of this Type or, with no Type, of a buffer. The hole then takes its address plus Offset, or a TensorMap over that.
	Name      string            `json:"name"`
	Type      string            `json:"type,omitempty"`
	Offset    int64             `json:"offset"`
	TensorMap *driver.TensorMap `json:"tensor_map,omitempty"`
}

// NewLayout takes a Job with the Pending that it came of. With sizesPick set, the problem decided the configuration, so none of it is Free.
func NewLayout(j *trial.Job, pending *job.Pending, arguments []function.Argument, sizesPick bool) (*Layout, error) {
	plan := pending.Plan
	l := &Layout{Params: plan.Params, Images: map[string][]byte{}, Bytes: map[string]int64{}, Symbols: []Symbol{}, Free: []string{}}
	for _, b := range plan.Buffers {
		l.Bytes[b.Name] = b.Bytes()
	}
	for _, a := range arguments {
		_, inProblem := plan.Problem.Get(a.Name)
		if a.Array == nil && !(inProblem && sizesPick) && plan.Spec.IsOnlyPassed(a.Name) && fitsHoles(pending, a.Name) {
			l.Free = append(l.Free, a.Name)
		}
	}
	for i, c := range j.Launches {
		launch, err := l.launch(c, plan.Launches[i].KernelPos)
		if err != nil {
			return nil, err
		}
		for k, arg := range plan.Launches[i].Args {
			if t, _ := pending.NumberType(i, k); slices.Contains(l.Free, arg.Text) {
				launch.Holes = append(launch.Holes, Hole{Arg: k, Name: arg.Text, Type: t.Name})
			}
		}
		l.Launches = append(l.Launches, launch)
		l.addImage(j.Images[slices.IndexFunc(j.Images, func(image trial.Image) bool { return image.Hash == c.Image })])
	}
	return l, nil
}

// fitsHoles reports whether every parameter that a number goes to has a type that any caller can write.
func fitsHoles(pending *job.Pending, name string) bool {
	for i, l := range pending.Plan.Launches {
		for k, arg := range l.Args {
			if t, known := pending.NumberType(i, k); arg.Text == name && (!known || t.Size < 4) {
				return false
			}
		}
	}
	return true
}

func (l *Layout) addImage(image trial.Image) {
	if l.Images[image.Hash] != nil {
		return
	}
	l.Images[image.Hash] = image.Bytes
	for buffer, variable := range image.Symbols {
		l.Symbols = append(l.Symbols, Symbol{image.Hash, variable, buffer})
	}
}

func (l *Layout) launch(c trial.Call, pos spec.Pos) (Launch, error) {
	s := c.Shape
	launch := Launch{
		Kernel: c.Name, Image: c.Image, Symbol: c.Symbol, Grids: s.Grids, Block: s.Block, Cluster: s.Cluster, Shared: s.Shared,
		Carveout: s.Carveout, Cooperative: s.Cooperative, Zero: append([]string{}, s.Zero...), Args: [][]byte{}, Holes: []Hole{},
	}
	for i, arg := range c.Args {
		launch.Args = append(launch.Args, arg.Bytes)
		for _, h := range arg.Holes {
			hole := Hole{Arg: i, At: h.At, Name: h.Buffer, Offset: h.Offset}
			if h.ByPointer {
				return launch, pos.Errorf("%s takes a tensor map by pointer, and a call from another process can pass one only by value", c.Name)
			} else if h.TensorMap != nil {
				hole.TensorMap = new(gpu.TensorMapArguments(*h.TensorMap))
			}
			launch.Holes = append(launch.Holes, hole)
		}
	}
	return launch, nil
}
