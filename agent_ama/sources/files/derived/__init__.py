"""Tables made from the tables that were read: wholes, long forms, and orders with their lines."""
