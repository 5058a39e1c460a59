CREATE TABLE tickets (locks int NOT NULL);
