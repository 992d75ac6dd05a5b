package human

import "testing"

func TestSpelling(t *testing.T) {
	for got, want := range map[string]string{
		Count(999): "999", Count(65536): "65,536", Count(-123456): "-123,456", Of(1, "run"): "1 run", Of(1000, "run"): "1,000 runs",
		Bytes(1023): "1023 bytes", Bytes(3 << 29): "1.5 GiB",
		Figure(1.0114): "1.011", Figure(9.9996): "10.00", Figure(127.24): "127.2", Figure(999.96): "1,000", Figure(48140.4): "48,140",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
