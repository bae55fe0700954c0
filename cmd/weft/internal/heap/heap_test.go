package heap

import "testing"

func TestGarbageIsTheLargerOfTheFloorAndTheLiveData(t *testing.T) {
	for live := int64(runtimeLeastHeap); live < 1<<40; live += live / 7 {
		garbage, want := live*int64(percentFor(live))/100, max(live, leastGarbage)
		if garbage > want || garbage < want*3/4 {
			t.Errorf("%d live bytes allow %d of garbage, want about %d", live, garbage, want)
		}
	}
}

func TestAdviceStaysAheadOfTheHeapAndWithinTheLimit(t *testing.T) {
	const limit = 20 << 30
	var advised, times int64
	for live := int64(0); live < limit; live += live + 1<<20 {
		if size := nextAdvice(live, advised, limit); size > 0 {
			advised, times = size, times+1
		}
		if advised > limit || advised < min(limit, 2*live) {
			t.Fatalf("%d bytes are advised for %d live", advised, live)
		}
	}
	if nextAdvice(0, 0, leastLimit) != 0 {
		t.Error("a tight limit is given huge pages")
	}
	if times > 4 {
		t.Errorf("advised %d times, and each costs a collection", times)
	}
}
