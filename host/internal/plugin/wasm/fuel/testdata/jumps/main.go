// Command jumps prints a digest of work that takes every kind of jump and resumption that Go compiles.
package main

import (
	"fmt"
	"math/big"
	"regexp"
	"runtime"
	"slices"
	"strconv"
)

// tangled has loops that overlap and that are entered in the middle.
func tangled(n int) (sum int) {
	if n%2 == 0 {
		goto second
	}
first:
	sum += n
	if n%3 == 0 {
		goto third
	}
second:
	sum ^= n << 3
	if n--; n%5 == 1 {
		goto first
	}
third:
	sum *= 3
	if n--; n > 0 {
		goto second
	}
	return sum
}

func deep(n int) int {
	if n == 0 {
		runtime.GC()
		return 1
	}
	return deep(n-1) + n
}

func recovered(values []int) (sum int) {
	for i := range 4 {
		defer func() {
			if recover() != nil {
				sum += i
			}
		}()
	}
	for i := 0; ; i++ {
		sum += values[i]
	}
}

func main() {
	results := make(chan int)
	for worker := range 4 {
		go func() {
			for n := range 50 {
				results <- tangled(n+worker) + deep(n%7*300*(n/45))
			}
		}()
	}
	var all []int
	for range 200 {
		all = append(all, <-results%1000003)
	}
	slices.Sort(all)
	text := new(big.Int).MulRange(1, 300).String() + strconv.FormatFloat(1/float64(all[199]), 'g', -1, 64)
	fmt.Println(all, recovered(all), regexp.MustCompile(`(1|23)+[4-7]*`).FindAllString(text, -1))
}
