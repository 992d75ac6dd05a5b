// Package npy finds the elements in a data file: NumPy's .npy, or raw.
package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"kerf/internal/dtype"
	"kerf/internal/stamp"
	"kerf/internal/textfile"
)

// File says where a file's elements are.
type File struct {
	Path   string
	Offset int64 // bytes before the first element
	Count  int64
	Stamp  stamp.Stamp
	// Seen makes a file that is too new for its Stamp to be trusted differ at each look.
	Seen int64
}

func describeFile(path string, info os.FileInfo) File {
	f := File{Path: path, Stamp: stamp.From(info)}
	if !f.Stamp.Settled() {
		f.Seen = time.Now().UnixNano()
	}
	return f
}

// Raw takes a whole file as data, whatever it starts with. It leaves Count to the caller.
func Raw(path string) (File, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a plain file")
	}
	if err != nil {
		return File{}, textfile.Describe(path, err)
	}
	return describeFile(path, info), nil
}

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
)

var (
	descrField   = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]`)
	fortranField = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
	shapeField   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// Inspect checks that path holds elements of type t.
func Inspect(path string, t dtype.Type) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, textfile.Describe(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return File{}, textfile.Describe(path, err)
	}
	start := make([]byte, min(info.Size(), 12+maxHeaderBytes))
	if _, err := io.ReadFull(file, start); err != nil {
		return File{}, textfile.Describe(path, err)
	}
	f := describeFile(path, info)
	f.Count = info.Size() / int64(t.Size)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case bytes.HasPrefix(start, []byte(magic)):
		f.Offset, f.Count, err = parseHeader(start, t)
		if held := info.Size() - f.Offset; err == nil && held != f.Count*int64(t.Size) {
			err = fmt.Errorf("its header promises %d bytes of data, but it holds %d", f.Count*int64(t.Size), held)
		}
	case extension == ".npy" || extension == ".npz":
		err = errors.New("it is not a .npy file: write one array with numpy.save")
	case info.Size()%int64(t.Size) != 0:
		err = fmt.Errorf("its %d bytes are not a whole number of %s elements", info.Size(), t.Name)
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

var errDamaged = errors.New("its .npy header is damaged, or describes records rather than numbers")

func parseHeader(start []byte, t dtype.Type) (offset, count int64, err error) {
	if len(start) < 12 {
		return 0, 0, errDamaged
	}
	from, length := int64(10), int64(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		from, length = 12, int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if from+length > int64(len(start)) {
		return 0, 0, errDamaged
	}
	header := string(start[from : from+length])
	descr, shape := descrField.FindStringSubmatch(header), shapeField.FindStringSubmatch(header)
	if descr == nil || shape == nil {
		return 0, 0, errDamaged
	}
	if !holds(descr[2], t) {
		return 0, 0, fmt.Errorf("it holds %s, but the buffer is %s%s", describe(descr[2]), t.Name, saveAs(t))
	}
	if descr[1] == ">" && t.Size > 1 {
		return 0, 0, errors.New("it is big-endian: save it with astype('<" + descr[2] + "')")
	}
	count, longAxes := 1, 0
	for axis := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r == ',' || r == ' ' || r == 'L' }) {
		size, err := strconv.ParseInt(axis, 10, 64)
		if err != nil || size < 0 || size > 0 && count > math.MaxInt64/8/size {
			return 0, 0, errDamaged
		}
		if count *= size; size > 1 {
			longAxes++
		}
	}
	if longAxes > 1 && fortranField.MatchString(header) {
		return 0, 0, errors.New("it is in Fortran order: save numpy.ascontiguousarray(a), or a.T for the column-major layout")
	}
	return from + length, count, nil
}

// code is NumPy's name for t. It has none for bf16 and fp8, which travel as their bits.
func code(t dtype.Type) (code string, asBits bool) {
	if t.Class == dtype.Float && t.Name != fmt.Sprint("f", 8*t.Size) {
		return fmt.Sprint("u", t.Size), true
	}
	return fmt.Sprint(t.Name[:1], t.Size), false
}

func holds(descr string, t dtype.Type) bool {
	want, asBits := code(t)
	// ml_dtypes saves its types as opaque bytes.
	return descr == want || asBits && descr == "V"+want[1:] || descr == "b1" && t.Size == 1 && t.Class != dtype.Float
}

func describe(descr string) string {
	kind := map[byte]string{'f': "float", 'i': "int", 'u': "uint", 'c': "complex"}[descr[0]]
	if size, err := strconv.Atoi(descr[1:]); err == nil && kind != "" {
		return fmt.Sprint(kind, 8*size)
	}
	return "'" + descr + "'"
}

func saveAs(t dtype.Type) string {
	want, asBits := code(t)
	if asBits {
		return ": save its bits as " + describe(want)
	}
	return ": save it with astype(numpy." + describe(want) + ")"
}
