package datafile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kerf/internal/spec/dtype"
)

// maxTensorHeaderBytes is the format's own limit.
const maxTensorHeaderBytes = 100_000_000

var errTensorHeader = errors.New("its .safetensors header is damaged or cut short")

// findTensor looks into a .safetensors file: the length of a header, that header in JSON, and the tensors' bytes.
func findTensor(file *io.SectionReader, member string, types []dtype.Type) (array, error) {
	var length uint64
	if err := binary.Read(io.NewSectionReader(file, 0, 8), binary.LittleEndian, &length); err != nil {
		return array{}, errTensorHeader
	}
	if length > min(maxTensorHeaderBytes, uint64(file.Size()-8)) {
		return array{}, errTensorHeader
	}
	var header map[string]json.RawMessage
	if json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(&header) != nil {
		return array{}, errTensorHeader
	}
	delete(header, "__metadata__")
	member, err := choose(member, slices.Collect(maps.Keys(header)))
	if err != nil {
		return array{}, err
	}

	var tensor struct {
		Type    string  `json:"dtype"`
		Shape   []int64 `json:"shape"`
		Offsets []int64 `json:"data_offsets"`
	}
	if json.Unmarshal(header[member], &tensor) != nil || len(tensor.Offsets) != 2 {
		return array{}, errTensorHeader
	}
	at := slices.IndexFunc(types, func(t dtype.Type) bool { return tensorHolds(tensor.Type, t) })
	if at < 0 {
		return array{}, fmt.Errorf("it holds %s, but the buffer is %s", tensor.Type, types[0].Name)
	}
	count, valid := elementsOf(tensor.Shape)
	begin, end, dataStart := tensor.Offsets[0], tensor.Offsets[1], 8+int64(length)
	switch {
	case !valid || begin < 0 || end < begin || end-begin != count*int64(types[at].Size):
		return array{}, errTensorHeader
	case end > file.Size()-dataStart:
		return array{}, fmt.Errorf("it is cut short: its header promises %d bytes of data, but it holds %d", end, file.Size()-dataStart)
	}
	return array{offset: dataStart + begin, count: count, stored: types[at]}, nil
}

// tensorHolds compares the format's name for a type, such as F8_E4M3, with kerf's.
func tensorHolds(name string, t dtype.Type) bool {
	_, asBits := code(t)
	return strings.ToLower(strings.ReplaceAll(name, "_", "")) == t.Name ||
		asBits && name == fmt.Sprint("U", 8*t.Size) ||
		name == "BOOL" && t.Size == 1 && t.Class != dtype.Float
}
