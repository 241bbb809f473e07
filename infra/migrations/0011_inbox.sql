-- What it takes to read a stored payload again.

ALTER TABLE raw_payloads
    ADD platform text,
    ADD adapter_version smallint,
    ADD file_name text,
    ADD fact_marks bytea;

CREATE INDEX raw_payloads_by_version ON raw_payloads (platform, adapter_version);

COMMENT ON COLUMN raw_payloads.adapter_version IS 'The version of the platform''s adapter that last read it. Null for a synthetic car.';
COMMENT ON COLUMN raw_payloads.file_name IS 'Of the file that it came in, which may tell an id or a make.';
COMMENT ON COLUMN raw_payloads.fact_marks IS 'A four-byte checksum of each fact that the adapter read in it.';
