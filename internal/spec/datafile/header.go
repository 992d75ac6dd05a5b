package datafile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/base/lazy"
	"kerf/internal/spec/dtype"
)

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
)

var (
	descrField   = lazy.Regexp(`['"]descr['"]\s*:\s*['"]([<>|=]?)(\w+)['"]`)
	fortranField = lazy.Regexp(`['"]fortran_order['"]\s*:\s*True`)
	shapeField   = lazy.Regexp(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// readStart returns enough of a file for any .npy header.
func readStart(file io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(file, 12+maxHeaderBytes))
}

// wholeArray holds the header of a .npy file to the file's size.
func wholeArray(start []byte, size int64, types []dtype.Type) (array, error) {
	a, err := parseHeader(start, types)
	if promised := a.count * int64(a.stored.Size); err == nil && size-a.offset != promised {
		err = fmt.Errorf("its header promises %d bytes of data, but it holds %d", promised, size-a.offset)
	}
	return a, err
}

var errDamaged = errors.New("its .npy header is damaged, or describes records rather than numbers")

func parseHeader(start []byte, types []dtype.Type) (array, error) {
	if len(start) < 12 || !bytes.HasPrefix(start, []byte(magic)) {
		return array{}, errDamaged
	}
	from, length := int64(10), int64(binary.LittleEndian.Uint16(start[8:]))
	if start[6] > 1 {
		from, length = 12, int64(binary.LittleEndian.Uint32(start[8:]))
	}
	if from+length > int64(len(start)) {
		return array{}, errDamaged
	}
	header := string(start[from : from+length])
	descr, shape := descrField().FindStringSubmatch(header), shapeField().FindStringSubmatch(header)
	if descr == nil || shape == nil {
		return array{}, errDamaged
	}
	at := slices.IndexFunc(types, func(t dtype.Type) bool { return holds(descr[2], t) })
	if at < 0 {
		return array{}, fmt.Errorf("it holds %s, but the buffer is %s%s", describe(descr[2]), types[0].Name, saveAs(types[0]))
	}
	if descr[1] == ">" && types[at].Size > 1 {
		return array{}, errors.New("it is big-endian: save it with astype('<" + descr[2] + "')")
	}
	var axes []int64
	longAxes := 0
	for axis := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r == ',' || r == ' ' || r == 'L' }) {
		size, err := strconv.ParseInt(axis, 10, 64)
		if err != nil {
			return array{}, errDamaged
		}
		axes = append(axes, size)
		if size > 1 {
			longAxes++
		}
	}
	count, valid := elementsOf(axes)
	if !valid {
		return array{}, errDamaged
	}
	if longAxes > 1 && fortranField().MatchString(header) {
		return array{}, errors.New("it is in Fortran order: save numpy.ascontiguousarray(a), or a.T for the column-major layout")
	}
	return array{offset: from + length, count: count, stored: types[at]}, nil
}

// elementsOf multiplies out a shape, unless its size in bytes could overflow.
func elementsOf(shape []int64) (count int64, valid bool) {
	count = 1
	for _, size := range shape {
		if size < 0 || size > 0 && count > math.MaxInt64/8/size {
			return 0, false
		}
		count *= size
	}
	return count, true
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
	// ml_dtypes saves its types as opaque bytes, but for float8_e5m2, which it calls a float of one byte.
	return descr == want || descr == "f1" && t.Name == "f8e5m2" || asBits && descr == "V"+want[1:] || descr == "b1" && t.Size == 1 && t.Class != dtype.Float
}

func describe(descr string) string {
	if descr == "f1" {
		return "float8_e5m2"
	}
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
