package grid

// A heap gives up its least key first. Its users pack a priority above an item.
// container/heap would allocate at every push.
type heap []uint64

func (h *heap) push(key uint64) {
	keys := append(*h, key)
	for i := len(keys) - 1; i > 0 && keys[i] < keys[(i-1)/2]; i = (i - 1) / 2 {
		keys[i], keys[(i-1)/2] = keys[(i-1)/2], keys[i]
	}
	*h = keys
}

func (h *heap) pop() uint64 {
	keys, last := *h, len(*h)-1
	least := keys[0]
	keys[0], keys = keys[last], keys[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && keys[child+1] < keys[child] {
			child++
		}
		if keys[i] <= keys[child] {
			break
		}
		keys[i], keys[child] = keys[child], keys[i]
	}
	*h = keys
	return least
}
