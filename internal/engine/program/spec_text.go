package program

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kerf/internal/device"
	"kerf/internal/record"
	"kerf/internal/record/capture"
	"kerf/internal/spec/dtype"
)

// code is where a spec finds its kernel.
type code struct {
	source, kernel string
	options        []string
	// variable spells a variable's symbol as this source does.
	variable func(symbol string) string
}

// ownCode is the machine code that the program ran.
func (r *replay) ownCode() code {
	return code{source: r.Image, kernel: r.Symbol, variable: func(symbol string) string { return symbol }}
}

func absolute(path string) string { return path }

// quote spells a TOML string, which JSON's also is.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.ReplaceAll(strings.TrimSpace(quoted.String()), "\x7f", `\u007f`)
}

// quoteText is quote for a key in which a brace would start an expression.
func quoteText(text string) string { return quote(strings.ReplaceAll(text, "{", "{'{'}")) }

func list[T any](items []T, spell func(T) string) string {
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = spell(item)
	}
	return "[" + strings.Join(spelled, ", ") + "]"
}

func number[T int | int64](n T) string { return fmt.Sprint(n) }

func dims(d device.Dim3) string {
	sizes := d[:]
	for len(sizes) > 1 && sizes[len(sizes)-1] == 1 {
		sizes = sizes[:len(sizes)-1]
	}
	if len(sizes) == 1 {
		return number(sizes[0])
	}
	return list(sizes, number)
}

// specText is the tables of a spec while they are written.
type specText struct {
	*replay
	lets, tensorMaps strings.Builder
}

// text is the launch as a spec. path spells the path of each file.
func (r *replay) text(c code, with answers, path func(string) string) string {
	t := &specText{replay: r}
	var args, buffers, text strings.Builder
	for i := range r.Args {
		fmt.Fprintf(&args, "  %s,\n", t.argument(i))
	}
	for _, b := range r.buffers {
		fmt.Fprintf(&buffers, "%s = { %s }\n", b.name, strings.Join(t.bufferKeys(b, c, with, path), ", "))
	}
	fmt.Fprintf(&text, "source = %s\n", quoteText(path(c.source)))
	if c.options != nil {
		fmt.Fprintf(&text, "options = %s\n", list(c.options, quoteText))
	}
	if r.allow != nil {
		fmt.Fprintf(&text, "allow = %s\n", list(r.allow, func(h device.Hazard) string { return quoteText(string(h)) }))
	}
	for _, table := range [][2]string{{"let", t.lets.String()}, {"buffers", buffers.String()}, {"tensor_maps", t.tensorMaps.String()}} {
		if table[1] != "" {
			fmt.Fprintf(&text, "\n[%s]\n%s", table[0], table[1])
		}
	}
	fmt.Fprintf(&text, "\n[[launch]]\nkernel = %s\ngrid = %s\nblock = %s\n", quoteText(c.kernel), dims(r.Grid), dims(r.Block))
	if r.SharedBytes > 0 {
		fmt.Fprintf(&text, "shared = %d\n", r.SharedBytes)
	}
	if r.Cluster != (device.Dim3{}) {
		fmt.Fprintf(&text, "cluster = %s\n", dims(r.Cluster))
	}
	if r.Carveout != device.DriverCarveout {
		fmt.Fprintf(&text, "carveout = %d\n", r.Carveout)
	}
	if r.Cooperative {
		text.WriteString("cooperative = true\n")
	}
	fmt.Fprintf(&text, "args = [\n%s]\n", &args)
	return text.String()
}

func (t *specText) bufferKeys(b *buffer, c code, with answers, path func(string) string) []string {
	keys := []string{"type = " + quote(b.element.Name)}
	before, after := "file = "+quoteText(path(b.Before)), "expect_file = "+quoteText(path(b.After))
	// A kernel that writes a variable by its name leaves the buffer that filled it as it was.
	onlyFills := b.Symbol != "" && len(b.starts) == 0
	switch {
	case with == ofNone && !onlyFills:
		keys = append(keys, `role = "inout"`, before)
	case onlyFills || !b.changes() && (with != ofAll || b.writableParts() == nil):
		keys = append(keys, `role = "in"`, before)
	case b.unread && with != ofAll:
		keys = append(keys, `role = "out"`, after)
	default:
		keys = append(keys, `role = "inout"`, before, after)
	}
	if b.Symbol != "" {
		keys = append(keys, "symbol = "+quote(c.variable(b.Symbol)))
	}
	if slices.ContainsFunc(t.buffers, func(other *buffer) bool { return other.HoldsPointers }) {
		keys = append(keys, fmt.Sprintf("address = %#x", b.Start))
	}
	if b.HoldsPointers {
		keys = append(keys, "holds_pointers = true")
	}
	return keys
}

func (t *specText) argument(i int) string {
	data, p := slices.Clone(t.Args[i]), t.params[i]
	var holes []string
	whole := ""
	for at := 0; at+8 <= len(data); at += 8 {
		b, offset := t.bufferAt(binary.LittleEndian.Uint64(data[at:]))
		if b == nil {
			continue
		}
		target, size := b.name, 8
		if offset > 0 {
			target += fmt.Sprint(" + ", offset/int64(b.element.Size))
		}
		if m := t.mapAt(i, at); m != nil && isPlain(m.TensorMap, b.element) {
			target, size = t.addTensorMap(m, target), record.TensorMapBytes
		}
		if size == len(data) && (p.Pointee != "" || p.Type == "" || size == record.TensorMapBytes) {
			whole = quote(target)
		}
		clear(data[at:][:size])
		holes = append(holes, fmt.Sprintf(", at-%d = %s", at, quote(target)))
	}
	if whole == "" && holes == nil {
		whole = t.scalar(p, data)
	}
	return cmp.Or(whole, fmt.Sprintf(`{ raw-bytes = "%s"%s }`, hex.EncodeToString(data), strings.Join(holes, "")))
}

// isPlain reports whether a spec's [tensor_maps] can say all that a map does.
func isPlain(m device.TensorMap, element dtype.Type) bool {
	return m.Type == element.Name && m.Interleave == 0 && !m.FillNaN && m.Edits == nil && !slices.ContainsFunc(m.Steps, func(step int64) bool { return step != 1 })
}

func (t *specText) addTensorMap(m *capture.Map, target string) string {
	name := fmt.Sprintf("map_%d_%d", m.Arg+1, m.At)
	fmt.Fprintf(&t.tensorMaps, "%s = { buffer = %s, dims = %s, strides = %s, box = %s, swizzle = %d, l2_promotion = %d }\n",
		name, quote(target), list(m.Dims, number), list(m.Strides, number), list(m.Box, number), m.Swizzle, m.L2Promotion)
	return name
}

// scalar gives a number a name in [let]. It returns "" for what is no number, or none that text can hold exactly.
func (t *specText) scalar(p param, data []byte) string {
	if len(data) > 8 {
		return ""
	}
	bits := binary.LittleEndian.Uint64(append(slices.Clone(data), make([]byte, 8)...))
	kind, known := dtype.Named(p.Underlying)
	if p.Type == "" {
		kind, known = dtype.Named(fmt.Sprint("u", 8*len(data)))
	}
	var value string
	switch {
	case p.Pointee != "" && bits == 0:
		return `"None"`
	case p.Underlying == "bool" && bits <= 1:
		value = strconv.FormatBool(bits == 1)
	case !known || kind.Size != len(data) || kind.Class == dtype.Unsigned && bits > math.MaxInt64:
		return ""
	case kind.Name == "f32":
		value = floatText(float64(math.Float32frombits(uint32(bits))), 32)
	case kind.Name == "f64":
		value = floatText(math.Float64frombits(bits), 64)
	case kind.Class != dtype.Float:
		value = kind.Format(bits)
	}
	if value == "" {
		return ""
	}
	fmt.Fprintf(&t.lets, "%s = %s\n", p.name, value)
	if p.Type == "" {
		return fmt.Sprintf("{ type = %s, value = %s }", quote(kind.Name), quote(p.name))
	}
	return quote(p.name)
}

// floatText is "" unless the shortest text, read as a spec reads it, gives the same bits.
func floatText(x float64, bits int) string {
	text := strconv.FormatFloat(x, 'g', -1, bits)
	read, _ := strconv.ParseFloat(text, 64)
	if math.IsInf(x, 0) || math.IsNaN(x) || x == 0 && math.Signbit(x) || bits == 32 && float32(read) != float32(x) {
		return ""
	} else if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
