package formats

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// significant returns the digits of an unsigned plain number without the zeros around them, and how many of them
// stand before the point, which is negative if zeros follow the point.
func significant(plain []byte) (digits []byte, point int) {
	whole, fraction := splitDigits(plain)
	digits = bytes.TrimLeft(append(plain[:copy(plain, whole)], fraction...), "0")
	return bytes.TrimRight(digits, "0"), len(digits) - len(fraction)
}

// writeScientific rounds an unsigned plain number half to even, and writes it with an exponent.
func (l *layout) writeScientific(dst, plain []byte) []byte {
	digits, point := significant(plain)
	if keep := l.mostWhole + l.most; len(digits) > keep {
		var buffer [64]byte
		var carry int
		digits, carry = significant(roundDigits(append(append(buffer[:0], "0."...), digits...), keep, true))
		point += carry
	}
	whole := l.fewestWhole
	if step := l.mostWhole; step > 1 && step > l.fewestWhole { // The exponent is a multiple of the step.
		if whole = 1; len(digits) > 0 {
			whole += ((point-1)%step + step) % step
		}
	}
	count := max(len(digits), whole, l.fewestWhole+l.fewest)
	for i := range count {
		if i == whole {
			dst = append(dst, '.')
		}
		if dst = append(dst, '0'); i < len(digits) {
			dst[len(dst)-1] = digits[i]
		}
	}
	if l.alwaysHasPoint && count == whole {
		dst = append(dst, '.')
	}
	if len(digits) == 0 {
		point = whole
	}
	return fmt.Appendf(dst, "E%.*d", l.exponentDigits, point-whole)
}

// general is %g, whose precision counts significant digits.
func (d *directive) general(out []byte, v float64) []byte {
	digits := max(d.precision, 1)
	if d.precision < 0 {
		digits = 6
	}
	as := directive{flags: d.flags, width: d.width, conversion: 'e', precision: digits - 1}
	scientific := as.float(out, v)
	_, power, _ := bytes.Cut(bytes.TrimSuffix(scientific, []byte(")")), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	if exponent < -4 || exponent >= digits {
		return scientific
	}
	as.conversion, as.precision = 'f', digits-1-exponent
	return as.float(out, v)
}

// hexadecimal is %a.
func (d *directive) hexadecimal(out []byte, v float64) []byte {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return d.float(out, v)
	}
	const fractionDigits, leastNormal = 13, 0x1p-1022
	precision, size := max(d.precision, 1), math.Abs(v)
	rounded := precision
	if d.precision < 0 || precision >= fractionDigits {
		rounded = -1
	}
	isSubnormal := rounded < 0 && size > 0 && size < leastNormal
	if isSubnormal { // Java writes these as 0.fraction, at the least exponent.
		size += leastNormal
	}
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], size, 'x', rounded, 64)[2:], []byte("p"))
	if isSubnormal {
		mantissa[0] = '0'
	}
	exponent, _ := strconv.Atoi(string(power))
	fraction := bytes.TrimRight(mantissa[min(2, len(mantissa)):], "0")
	suffix := "p" + strconv.Itoa(exponent)
	out = append((&directive{flags: d.flags}).signed(out, nil, nil, math.Signbit(v), true), "0x"...)
	if d.has('0') { // Java does not count the zeros that the precision adds.
		out = appendRepeated(out, '0', d.width-len(out)-2-max(len(fraction), 1)-len(suffix))
	}
	out = append(append(out, mantissa[0], '.'), fraction...)
	return append(appendRepeated(out, '0', precision-len(fraction)), suffix...)
}
