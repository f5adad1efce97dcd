"""Networks that tell two classes of scan apart."""
