package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	heapFloor = 12 << 20
	// goFloor is the runtime's own, which it scales by the collector's percentage.
	goFloor = 4 << 20
)

// spareSmallHeaps lets the heap reach heapFloor before it is collected, so short commands seldom collect.
// A larger one doubles, as it does by default. GOGC overrides this.
func spareSmallHeaps() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace sets how far a heap of live bytes may grow, now and after each collection.
func pace(live uint64) {
	growth := 100*heapFloor/int(live+1) - 100
	debug.SetGCPercent(min(max(growth, 100), 100*heapFloor/goFloor))
	runtime.AddCleanup(new(*byte), func(heap []metrics.Sample) {
		metrics.Read(heap)
		pace(heap[0].Value.Uint64())
	}, []metrics.Sample{{Name: "/gc/heap/live:bytes"}})
}
