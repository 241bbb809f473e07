-- Which of a car's figures are its spec sheet's, so that they can follow it. No table is rewritten.

ALTER TABLE parsed_cars ADD taken_from_sheet jsonb;

COMMENT ON COLUMN parsed_cars.taken_from_sheet IS 'What the spec sheet said, and each column that it filled, with the value that it hides.';
