package cpu

var matrices = family{}
