-- name: cards
-- Meilisearch breaks ties in the order in which it was given the cards.
SELECT card_feed::text, {facts} FROM parsed_cars JOIN card_projections ON car_id = id WHERE status = 'active' ORDER BY id
