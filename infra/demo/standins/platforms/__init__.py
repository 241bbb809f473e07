"""Each platform's paths, parameters and envelopes. The records in them come from `synthetic.payloads`."""
