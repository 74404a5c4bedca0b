package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// wanted says what to type for each of pflag's types.
var wanted = map[string]string{
	"duration": "a length of time with its unit, such as 50ms, 10s or 2m",
	"int":      "a whole number",
	"intSlice": "whole numbers joined by commas, without spaces",
	"uint16":   "a whole number from 0 to 65535",
	"uint64":   "a whole number from 0 up",
	"bool":     "true or false, or stand alone",
}

// explainValue says what a flag needs, where pflag would quote Go's parser.
func explainValue(_ *cobra.Command, err error) error {
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	flag, typed := invalid.GetFlag(), invalid.GetValue()
	kind := flag.Value.Type()
	if _, unitErr := time.ParseDuration(typed + "s"); kind == "duration" && unitErr == nil && strings.Trim(typed, "0123456789.") == "" {
		return fmt.Errorf("--%s is %s, which needs its unit: type %[2]sms or %[2]ss", flag.Name, typed)
	}
	if wanted[kind] == "" {
		return err
	}
	return fmt.Errorf("--%s is %q; it must be %s", flag.Name, typed, wanted[kind])
}

// trimLists lets every list of names be typed as "state, command".
func trimLists(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok && flag.Value.Type() == "stringSlice" {
			names := list.GetSlice()
			for i := range names {
				names[i] = strings.TrimSpace(names[i])
			}
			err = errors.Join(err, list.Replace(names))
		}
	})
	return err
}
