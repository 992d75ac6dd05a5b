package standin

var streamFunctions = map[string]function{
	"cudaStreamCreate": newHandle, "cudaStreamCreateWithFlags": newHandle, "cudaStreamCreateWithPriority": newHandle,
	"cudaEventCreate": newHandle, "cudaEventCreateWithFlags": newHandle,

	"cudaStreamSynchronize": succeed, "cudaStreamQuery": succeed, "cudaStreamWaitEvent": succeed, "cudaStreamDestroy": succeed, "cudaStreamSetAttribute": succeed,
	"cudaEventRecord": succeed, "cudaEventRecordWithFlags": succeed, "cudaEventSynchronize": succeed, "cudaEventQuery": succeed, "cudaEventDestroy": succeed,

	"cudaStreamIsCapturing": giving(1, int32(0)),
	"cudaStreamGetFlags":    giving(1, int32(0)),
	"cudaStreamGetPriority": giving(1, int32(0)),
	"cudaStreamGetDevice":   giving(1, int32(0)),
	"cudaDeviceGetStreamPriorityRange": func(_ *Runtime, c *call) error {
		for i, priority := range []int32{0, -5} {
			if c.Args[i] != 0 {
				c.Put(c.Args[i], priority)
			}
		}
		return nil
	},
	// No time is kept. This one is not 0, since programs divide by it.
	"cudaEventElapsedTime":  giving(0, float32(1)),
	"cudaLaunchHostFunc":    func(r *Runtime, c *call) error { return r.callBack(c, c.Args[2]) },
	"cudaStreamAddCallback": func(r *Runtime, c *call) error { return r.callBack(c, c.Args[0], 0, c.Args[2]) },
}

// callBack lets other threads go on meanwhile, since the host's function may wait for one.
func (r *Runtime) callBack(c *call, args ...uint64) error {
	r.mutex.Unlock()
	defer r.mutex.Lock()
	c.Invoke(c.Args[1], args...)
	return nil
}
