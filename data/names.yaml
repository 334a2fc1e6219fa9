# Common names, which are paired at random for the `person` columns of generated tables. Model-written.
format: 1
given: >-
  Aaron Adriana Aisha Alan Alicia Amir Andre Angela Anita Ben Bianca Brian Camille Carlos Carol Chen Chloe Curtis Dana Darius
  David Deepa Denise Diego Elena Emeka Erin Farah Felix Fiona Gabriel Grace Hannah Hassan Helen Hugo Imani Irene Isaac Jamal
  Janet Javier Joan Jorge Julia Karen Keith Kenji Laura Leon Lina Luis Marcus Maria Mei Miguel Monica Nadia Neil Nina Omar
  Paula Peter Priya Rachel Ravi Rosa Samuel Sofia Tanya Theo Tomas Vera Victor Wendy Yusuf
family: >-
  Abbott Acosta Adeyemi Ahmed Alvarez Baker Banerjee Barnes Becker Bishop Boyd Brennan Castillo Chandler Cho Coleman Cruz
  Dalton Delgado Dixon Doyle Duarte Ellis Farrell Fischer Fleming Foster Garza Gill Greene Haddad Hale Hansen Hayes Herrera
  Huang Ibrahim Iyer Jensen Kaplan Keller Khan Kowalski Lam Larsen Lindgren Lowe Marsh Medina Mensah Meyer Moreno Murray
  Nakamura Nguyen Novak Okafor Olsen Ortega Park Patel Pereira Quinn Reyes Romano Rowe Santos Shah Silva Sutton Tran Vance
  Vargas Walsh Webb Yoon
