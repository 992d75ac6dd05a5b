package cupti

import (
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/record/remote"
)

// The callbacks, by the numbers of cupti_driver_cbid.h, which never change. Each function has one for each default stream.
var (
	launchCallbacks = []uint64{307, 442, 477, 478, 652, 653}
	// Loading modules, finding variables, setting attributes and encoding tensor maps.
	codeCallbacks = []uint64{18, 19, 20, 21, 678, 241, 684, 481, 687, 697}
	// Allocating and freeing, plain, pinned, managed, mapped and from pools.
	memoryCallbacks = []uint64{243, 244, 245, 294, 39, 271, 38, 371, 551, 552, 598, 599, 600, 601, 611, 612}
	// Capturing streams, launching graphs, and making textures and surfaces.
	unseenCallbacks = []uint64{495, 496, 539, 540, 720, 721, 497, 498, 514, 515, 339, 343}
	// Synchronizing and copying to the host, which is where a program hears of a fault.
	waitCallbacks = []uint64{17, 800, 126, 440, 121, 278, 398, 279, 422}
	moveCallbacks = []uint64{
		249, 250, 251, 252, 253, 254, 411, 412, 413, 414, 415, 416, 216, 218, 220, 222, 224, 226, 428, 429, 430, 431, 432, 433, // memsets
		305, 306, 408, 418, 276, 277, 397, 421, 280, 281, 399, 423, 287, 288, 289, 405, 406, 424, // copies in one and two dimensions
		290, 291, 407, 425, 318, 319, 409, 426, 776, 777, 778, 779, 796, 797, 798, 799, 663, 664, 665, 666, // other copies and writes, which are Unseen
	}
)

// CUPTI's domains, and its callbacks on modules.
const (
	driverDomain    = 1
	resourceDomain  = 3
	moduleLoaded    = 6
	moduleUnloading = 7
)

func (r *Runtime) subscribe(t *remote.Thread, callback uint64) error {
	subscribe, enable := t.Symbol(r.CUPTI, "cuptiSubscribe"), t.Symbol(r.CUPTI, "cuptiEnableCallback")
	if subscribe == 0 || enable == 0 {
		return blame.Environment.Errorf("the host code's process could not load %s", r.CUPTI)
	}
	if status := int32(t.Invoke(subscribe, t.Scratch, callback, 0)); status != 0 {
		return blame.Environment.Errorf("CUPTI refused to watch the host code (status %d): a profiler may be attached already, or %s may not suit the driver", status, r.CUPTI)
	}
	subscriber := t.Words(t.Scratch, 1)[0]
	ids := slices.Concat(launchCallbacks, codeCallbacks, memoryCallbacks, unseenCallbacks, waitCallbacks)
	if r.Mode == Dry {
		ids = append(ids, moveCallbacks...)
	}
	// An older CUPTI refuses the numbers that it does not know.
	for _, id := range ids {
		t.Invoke(enable, 1, subscriber, driverDomain, id)
	}
	t.Invoke(enable, 1, subscriber, resourceDomain, moduleLoaded)
	t.Invoke(enable, 1, subscriber, resourceDomain, moduleUnloading)
	return nil
}
