//go:build !linux

package main

import "log"

func main() { log.Fatal("linkbench needs Linux") }
