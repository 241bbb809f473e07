CREATE TABLE exchange_rates (
    currency text NOT NULL,
    effective_on date NOT NULL,
    rub_per_unit numeric NOT NULL CHECK (rub_per_unit > 0),
    PRIMARY KEY (currency, effective_on)
);

COMMENT ON TABLE exchange_rates IS 'Bank of Russia rates. The latest day that has begun in Moscow is in force.';
COMMENT ON COLUMN exchange_rates.rub_per_unit IS 'Rubles for one unit, whatever nominal the bank quoted.';

-- The bank's rates of 25 April 2026, so that a first run has ruble prices.
INSERT INTO exchange_rates (currency, effective_on, rub_per_unit)
SELECT currency, '2026-04-25', rub_per_unit
FROM (VALUES
    ('AED', 20.5656), ('BYN', 26.796), ('CHF', 96.0541), ('CNY', 11.027), ('EUR', 88.2826),
    ('GBP', 102.0374), ('JPY', 0.472636), ('KRW', 0.0510113), ('KZT', 0.163172), ('USD', 75.5273)
) AS shipped (currency, rub_per_unit);
