package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weft/weft/host"
)

func TestChainsOfNodesHaveALimit(t *testing.T) {
	for length, refused := range map[int]bool{1000: false, 1001: true, 3000: true} {
		var file strings.Builder
		file.WriteString("[nodes.n1]\ntype = 'numbers'\n")
		for i := 2; i <= length; i++ {
			fmt.Fprintf(&file, "[nodes.n%d]\ntype = 'filter'\ninput = 'n%d'\nwhere = 'n > 0'\n", i, i-1)
		}
		p, _ := load(t, file.String(), host.Options{})
		err := p.Check(t.Context())
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), `"n1001": more than 1000 nodes`) {
			t.Errorf("a chain of %d: %v", length, err)
		}
	}
}

func TestComputedTypesHaveALimit(t *testing.T) {
	for depth, refused := range map[int]bool{64: false, 65: true} {
		p, _ := load(t, "[nodes.a]\ntype = 'numbers'\n[nodes.b]\ntype = 'derive'\ninput = 'a'\ncolumns = ["+
			strings.Repeat("'array(n) AS n',", depth)+"]", host.Options{})
		err := p.Check(t.Context())
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "nested more than 64 deep") {
			t.Errorf("%d levels: %v", depth, err)
		}
	}
}
