package device

// BlocksPerSM is the most blocks that an SM holds, however small they are.
func (i Info) BlocksPerSM() int {
	if most, fewer := map[int]int{75: 16, 86: 16, 87: 16, 88: 16, 89: 24, 101: 24, 110: 24, 120: 24, 121: 24}[i.CC]; fewer {
		return most
	}
	return 32
}

// ReservedSharedBytes is the shared memory that the system takes from each block.
func (i Info) ReservedSharedBytes() int {
	if i.CC < 80 {
		return 0
	}
	return 1 << 10
}

// SharedUnit is the bytes in which an SM hands out shared memory.
func (i Info) SharedUnit() int {
	if i.CC < 80 {
		return 256
	}
	return 128
}

// BlocksByShared is how many blocks an SM has the shared memory for, if each declares or asks for so many bytes.
func (i Info) BlocksByShared(bytes int) int {
	unit := i.SharedUnit()
	return i.SharedPerSM / max((bytes+i.ReservedSharedBytes()+unit-1)/unit*unit, 1)
}

// LargestCluster is the most blocks of a cluster.
const LargestCluster = 16

// An SM has four schedulers, each with its own registers, which it hands out in eights.
const (
	Schedulers    = 4
	RegistersEach = 16 << 10
	RegisterUnit  = 8
)

// WarpsByRegisters is how many warps fit on an SM of any card, if each thread has so many registers.
func WarpsByRegisters(registers int) int {
	const lanes = 32
	return RegistersEach / lanes / max((registers+RegisterUnit-1)/RegisterUnit*RegisterUnit, RegisterUnit) * Schedulers
}
