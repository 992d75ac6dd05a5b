// Package capture keeps each distinct launch of a program, with the memory that it could reach before and after it ran.
package capture

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"kerf/internal/device"
	"kerf/internal/ptx/cubin"
	"kerf/internal/record"
)

const (
	// MostLaunches is how many distinct launches are kept.
	MostLaunches = 200
	// mostVersions is how many launches of one kernel and shape count as distinct because their numbers differ. A step counter would make them endless.
	mostVersions = 4
)

// Options says which launches to keep. It is plain data.
type Options struct {
	// Kernel is a regular expression for the names. Of the launches that match, Skip are passed over and then Count are taken, or with 0 all.
	Kernel      string
	Skip, Count int
	// Dir gets the launches' code and data, up to DiskBytes. If it is "", they are only listed.
	Dir       string
	DiskBytes int64
}

// Launch is a distinct launch of a program.
type Launch struct {
	// Number counts the distinct launches from 1, and Repeats says how often the program made this one.
	Number, Repeats int
	Symbol          string
	device.Launch
	// Finished is set once the kernel has run without a fault.
	Finished bool

	// Missing says why there is no Image and no data, if Options asked for them.
	Missing string
	Image   string // the path of a cubin, with any PTX
	Buffers []Buffer
	Maps    []Map
}

// Buffer is an allocation or a variable that a Launch could reach.
type Buffer struct {
	record.Allocation
	// Symbol is set for a variable.
	Symbol string
	// Before and After are the paths of its content, and are equal if the launch left it as it was.
	Before, After string
	HoldsPointers bool
}

// Map is a tensor map among a Launch's arguments.
type Map struct {
	Arg, At int
	device.TensorMap
}

// Summary is what a Collector saw.
type Summary struct {
	Launches []*Launch
	// Total counts every launch, whether it was kept or not.
	Total     int
	DiskBytes int64
	// Latest is the Number of the last launch to start, or 0 if that one was not kept.
	Latest int
	// Fault is the first that the program was told of, other than a failed assert.
	Fault string
	Notes []string
}

// Collector keeps the launches of a program and all its processes.
type Collector struct {
	options Options
	wanted  *regexp.Regexp

	mutex    sync.Mutex
	summary  Summary
	store    store
	matches  map[string]bool // by symbol
	matched  int
	distinct map[string]*Launch
	versions map[string][]*Launch // by kernel and shape
}

// New fails if the Kernel is no regular expression.
func New(o Options) (*Collector, error) {
	wanted, err := regexp.Compile(o.Kernel)
	return &Collector{
		options: o, wanted: wanted, store: newStore(o.Dir, o.DiskBytes),
		matches: map[string]bool{}, distinct: map[string]*Launch{}, versions: map[string][]*Launch{},
	}, err
}

// Summary is for a program that has ended.
func (s *Collector) Summary() *Summary {
	s.summary.DiskBytes = s.store.used
	return &s.summary
}

// note keeps only the first few, since a program may repeat a mistake with ever new numbers.
func (s *Collector) note(text string) {
	const most = 12
	if !slices.Contains(s.summary.Notes, text) && len(s.summary.Notes) < most {
		s.summary.Notes = append(s.summary.Notes, text)
	}
}

// observer is the record.Observer of one process.
type observer struct {
	*Collector
	allocations record.Allocations
	maps        record.EncodedMaps
	bytesRead   map[kernel][][]bool
}

type kernel struct {
	module *record.Module
	symbol string
}

// NewObserver returns one for another process, which has its own addresses.
func (s *Collector) NewObserver() record.Observer {
	return &observer{Collector: s, maps: record.EncodedMaps{}, bytesRead: map[kernel][][]bool{}}
}

func (o *observer) Allocated(a record.Allocation) { o.allocations.Add(a) }
func (o *observer) Freed(start uint64)            { o.allocations.Remove(start) }
func (o *observer) Encoded(m record.EncodedMap)   { o.maps.Add(m) }
func (o *observer) Moved(record.Move) error       { return nil }
func (o *observer) ReadingBack() (byte, bool)     { return 0, false }

func (o *observer) Unseen(function string) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch function {
	case "cuTexObjectCreate", "cuSurfObjectCreate":
		o.note("the program makes textures or surfaces, and a launch that uses one cannot be replayed")
	default:
		o.note("the program uses CUDA graphs, and the launches in those are not recorded")
	}
	return nil
}

func (o *observer) Failed(err error) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch failure, _ := errors.AsType[*device.Error](err); {
	case failure != nil && failure.Assertion:
		o.note("a kernel's assert failed, and the program got cudaErrorAssert: " + err.Error())
	case device.Is(err, device.Fault):
		o.summary.Fault = cmp.Or(o.summary.Fault, err.Error())
	default:
		o.note("the program got an error: " + err.Error())
	}
	return nil
}

func (o *observer) Launching(l *record.Launch, memory record.Memory) (func() error, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.summary.Total++
	o.summary.Latest = 0
	if !o.takes(l) {
		return nil, nil
	}
	kept, isNew := o.find(l)
	if kept == nil {
		return nil, nil
	}
	kept.Repeats++
	o.summary.Latest = kept.Number
	if !isNew {
		return nil, nil
	}
	if o.options.Dir != "" {
		o.keepBefore(kept, l, memory)
	}
	return func() error {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		kept.Finished = true
		o.keepAfter(kept, memory)
		return nil
	}, nil
}

// takes applies Kernel, Skip and Count.
func (s *Collector) takes(l *record.Launch) bool {
	matches, known := s.matches[l.Symbol]
	if !known {
		matches = s.wanted.MatchString(l.Name()) || l.Symbol == s.options.Kernel
		s.matches[l.Symbol] = matches
	}
	if !matches {
		return false
	}
	s.matched++
	return s.matched > s.options.Skip && (s.options.Count == 0 || s.matched-s.options.Skip <= s.options.Count)
}

// find returns the distinct launch that l repeats or is, or nil if no more can be kept.
func (o *observer) find(l *record.Launch) (kept *Launch, isNew bool) {
	shape := fmt.Sprintf("%p %s %v %v %v %d %d %t", l.Module, l.Symbol, l.Grid, l.Block, l.Cluster, l.SharedBytes, l.Carveout, l.Cooperative)
	key := shape + string(o.numbers(l))
	switch versions := o.versions[shape]; {
	case o.distinct[key] != nil:
		return o.distinct[key], false
	case len(versions) == mostVersions:
		o.note(fmt.Sprintf("launches of one kernel and shape count as distinct for up to %d sets of numbers among their arguments; the rest count as repeats of the last", mostVersions))
		return versions[mostVersions-1], false
	case len(o.summary.Launches) == MostLaunches:
		o.note(fmt.Sprintf("only the first %d distinct launches are kept: --kernel and --skip choose others", MostLaunches))
		return nil, false
	}
	kept = &Launch{Number: len(o.summary.Launches) + 1, Symbol: l.Symbol, Launch: l.Launch}
	o.distinct[key], o.versions[shape], o.summary.Launches = kept, append(o.versions[shape], kept), append(o.summary.Launches, kept)
	return kept, true
}

// numbers returns the arguments with each address made 1, since the same work on other buffers is a repeat, and with 0 in each byte that the kernel does not read.
// A part of a struct that goes unused this time often holds the host's addresses, so any word in their range counts as one.
func (o *observer) numbers(l *record.Launch) (numbers []byte) {
	const lowestAddress, highestAddress = 1 << 46, 1 << 48
	read := o.bytesReadBy(l)
	for i, arg := range l.Args {
		start := len(numbers)
		numbers = append(numbers, arg...)
		for at := range arg {
			if len(read) == len(l.Args) && at < len(read[i]) && !read[i][at] {
				numbers[start+at] = 0
			}
		}
		for at, word := range record.Words(numbers[start:]) {
			if _, found := o.allocations.Find(word); found || word >= lowestAddress && word < highestAddress {
				binary.LittleEndian.PutUint64(numbers[start+at:], 1)
			}
		}
	}
	return numbers
}

func (o *observer) bytesReadBy(l *record.Launch) [][]bool {
	k := kernel{l.Module, l.Symbol}
	if _, known := o.bytesRead[k]; !known && l.Module != nil {
		o.bytesRead[k] = nil
		if file, err := cubin.Open(l.Module.Cubin); err == nil {
			o.bytesRead[k] = file.ParamBytesRead(l.Symbol)
		}
	}
	return o.bytesRead[k]
}
