-- What each spec sheet says of the engine, where SQL can see it: the sheet itself is compressed JSON.

CREATE TABLE configuration_figures (
    config_car_id bigint NOT NULL,
    source text NOT NULL,
    sheet_rev bigint NOT NULL,
    fuel text,
    hybrid_kind text,
    hybrid_fuel text,
    power_hp integer,
    power_kw double precision,
    displacement_cc integer,
    PRIMARY KEY (config_car_id, source),
    FOREIGN KEY (config_car_id, source) REFERENCES car_configurations ON UPDATE CASCADE ON DELETE CASCADE
);

COMMENT ON TABLE configuration_figures IS 'The power and displacement that a spec sheet gives to its cars.';
COMMENT ON COLUMN configuration_figures.sheet_rev IS 'The rev of the sheet as it was read; with another, it is read again.';
COMMENT ON COLUMN configuration_figures.power_hp IS 'Of the motors where only they drive the wheels, else of the engine.';
