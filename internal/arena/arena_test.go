package arena

import "testing"

func TestALoanLastsUntilItsLastHolder(t *testing.T) {
	source := NewLoan(nil)
	loan := NewLoan(source)
	buffer := loan.Buffer(Make[byte](&source.Arena, 10))
	source.Release()
	if loan.Release(); source.slabs == nil {
		t.Fatal("the source was released under a buffer")
	}
	if buffer.Release(); source.slabs != nil {
		t.Fatal("the source was never released")
	}
}

func TestLargeSlabsAreUsedAgain(t *testing.T) {
	const large = 9 << 20
	var a Arena
	first := Make[byte](&a, large)
	a.Release()
	if again, other := Make[byte](&a, large+1), Make[byte](&a, large); &again[0] != &first[0] || &other[0] == &first[0] {
		t.Error("a slab must be lent again, and only once")
	}
}
