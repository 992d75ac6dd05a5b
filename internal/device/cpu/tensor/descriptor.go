package tensor

// ChunkBytes is the unit in which wgmma reads shared memory.
const ChunkBytes = 16

// Descriptor says where an operand of wgmma is in shared memory. Each of its rows has two chunks along K.
type Descriptor uint64

func (d Descriptor) bytesAt(bit int) uint32 { return uint32(d>>bit) & 0x3fff << 4 }

// Chunk returns the address of an operand's chunk. Without transposing, chunk 2r+h is half h of row r.
// With it, chunk 16g+k has element k of the rows from 8g on.
func (d Descriptor) Chunk(index uint32, transposed bool) uint32 {
	start, leading, stride := d.bytesAt(0), d.bytesAt(16), d.bytesAt(32)
	perLine := [...]uint32{1, 8, 4, 2}[d>>62] // chunks that the swizzle mixes
	line := perLine * ChunkBytes
	var offset uint32
	switch row, half, group, k := index/2, index%2, index/16, index%16; {
	case !transposed && perLine == 1:
		offset = row/8*stride + row%8*line + half*leading
	case !transposed:
		offset = row/8*stride + row%8*line + half*ChunkBytes
	case perLine == 1:
		offset = group*stride + k%8*line + k/8*leading
	default:
		offset = group/perLine*leading + group%perLine*ChunkBytes + k%8*line + k/8*stride
	}
	address, baseOffset := start+offset, uint32(d>>49)&7
	return address ^ (address>>7-baseOffset)%perLine*ChunkBytes
}
