# Regulated substances that ordinary workplaces handle. Model-written; no person has checked it.
# It is meant to hold no weapon agent, explosives precursor or listed drug precursor: add none.
#
# PubChem is asked for `pubchem_name`, or else for `name`. A food or a mixture has no GHS record there, and
# carries its own `facts`. Sectors and occupations are spelt as in SafePro.
format: 1

occupations:  # only names for the list below
  - &production
    sector: Manufacturing
    occupation: First-Line Supervisors of Production and Operating Workers
  - &buyer
    sector: Manufacturing
    occupation: Buyers and Purchasing Agents
  - &industrial_engineer
    sector: Manufacturing
    occupation: Industrial Engineers
  - &mechanical_engineer
    sector: Manufacturing
    occupation: Mechanical Engineers
  - &shipping
    sector: Manufacturing
    occupation: Shipping, Receiving, and Inventory Clerks
  - &pharmacist
    sector: Retail Trade
    occupation: Pharmacists
  - &store_manager
    sector: Retail Trade
    occupation: General and Operations Managers
  - &shop_floor
    sector: Retail Trade
    occupation: First-Line Supervisors of Retail Sales Workers
  - &optician
    sector: Retail Trade
    occupation: Opticians, Dispensing
  - &warehouse
    sector: Wholesale Trade
    occupation: Transportation, Storage, and Distribution Managers
  - &order_clerk
    sector: Wholesale Trade
    occupation: Order Clerks
  - &technical_sales
    sector: Wholesale Trade
    occupation: Sales Representatives, Wholesale and Manufacturing, Technical and Scientific Products
  - &general_sales
    sector: Wholesale Trade
    occupation: Sales Representatives, Wholesale and Manufacturing, Except Technical and Scientific Products
  - &property
    sector: Real Estate and Rental and Leasing
    occupation: Property, Real Estate, and Community Association Managers
  - &concierge
    sector: Real Estate and Rental and Leasing
    occupation: Concierges
  - &rental
    sector: Real Estate and Rental and Leasing
    occupation: Counter and Rental Clerks
  - &broker
    sector: Real Estate and Rental and Leasing
    occupation: Real Estate Brokers
  - &estate_agent
    sector: Real Estate and Rental and Leasing
    occupation: Real Estate Sales Agents
  - &nurse
    sector: Health Care and Social Assistance
    occupation: Registered Nurses
  - &practitioner
    sector: Health Care and Social Assistance
    occupation: Nurse Practitioners
  - &clinic
    sector: Health Care and Social Assistance
    occupation: Medical and Health Services Managers
  - &compliance
    sector: Government
    occupation: Compliance Officers
  - &recreation
    sector: Government
    occupation: Recreation Workers
  - &facilities
    sector: Government
    occupation: Administrative Services Managers
  - &project
    sector: Professional, Scientific, and Technical Services
    occupation: Project Management Specialists
  - &it
    sector: Professional, Scientific, and Technical Services
    occupation: Computer and Information Systems Managers
  - &av
    sector: Information
    occupation: Audio and Video Technicians

substances:
  - name: isopropyl alcohol
    kind: solvent
    occupations: [*production, *optician, *av]
  - name: methanol
    kind: solvent
    occupations: [*production, *shipping, *warehouse]
  - name: p-xylene
    kind: solvent
    occupations: [*production, *buyer, *technical_sales]
  - name: dichloromethane
    kind: solvent
    occupations: [*industrial_engineer, *production, *compliance]
  - name: trichloroethylene
    kind: solvent
    occupations: [*mechanical_engineer, *compliance, *project]
  - name: perchloroethylene
    kind: solvent
    pubchem_name: tetrachloroethylene
    occupations: [*store_manager, *broker, *compliance]
  - name: n-hexane
    kind: solvent
    pubchem_name: hexane
    occupations: [*industrial_engineer, *buyer, *shipping]

  - name: bleach (sodium hypochlorite)
    kind: cleaning agent
    pubchem_name: sodium hypochlorite
    occupations: [*facilities, *clinic, *recreation]
  - name: caustic soda
    kind: cleaning agent
    pubchem_name: sodium hydroxide
    occupations: [*production, *warehouse, *store_manager]
  - name: benzalkonium chloride
    kind: cleaning agent
    pubchem_name: benzyldodecyldimethylammonium chloride
    occupations: [*facilities, *clinic, *general_sales]
  - name: glutaraldehyde
    kind: cleaning agent
    occupations: [*nurse, *clinic, *technical_sales]
  - name: 2-butoxyethanol
    kind: cleaning agent
    occupations: [*property, *rental, *facilities]
  - name: sulfamic acid
    kind: cleaning agent
    occupations: [*property, *production, *order_clerk]

  - name: glyphosate
    kind: pesticide
    occupations: [*recreation, *property, *shop_floor]
  - name: permethrin
    kind: pesticide
    occupations: [*property, *facilities, *warehouse]
  - name: imidacloprid
    kind: pesticide
    occupations: [*technical_sales, *recreation, *compliance]
  - name: fipronil
    kind: pesticide
    occupations: [*property, *store_manager, *compliance]
  - name: 2,4-D
    kind: pesticide
    pubchem_name: 2,4-dichlorophenoxyacetic acid
    occupations: [*recreation, *technical_sales, *warehouse]
  - name: boric acid
    kind: pesticide
    occupations: [*property, *shop_floor, *order_clerk]

  - name: peanuts
    kind: food allergen
    occupations: [*production, *recreation, *store_manager]
    facts:
      source: >-
        A model-written summary of 21 U.S.C. 321(qq) and 343(w); Regulation (EU) 1169/2011, Articles 9, 21
        and 44, and Annex II
      notes:
        - >-
          US law lists peanuts among the major food allergens. A packaged food that has one as an ingredient
          is misbranded unless its label names it.
        - >-
          In the EU, peanuts must be emphasised in the list of ingredients, and declared for food sold
          unpackaged too.
  - name: tree nuts
    kind: food allergen
    occupations: [*buyer, *general_sales, *concierge]
    facts:
      source: >-
        A model-written summary of 21 U.S.C. 321(qq) and 343(w); Regulation (EU) 1169/2011, Articles 9, 21
        and 44, and Annex II
      notes:
        - >-
          US law lists tree nuts among the major food allergens. A packaged food that has one as an
          ingredient is misbranded unless its label names it.
        - >-
          In the EU, nuts such as almonds, hazelnuts, walnuts and cashews must be emphasised in the list of
          ingredients, and declared for food sold unpackaged too.
        - A US label must name the kind of nut.
  - name: milk
    kind: food allergen
    occupations: [*production, *shop_floor, *clinic]
    facts:
      source: >-
        A model-written summary of 21 U.S.C. 321(qq) and 343(w); Regulation (EU) 1169/2011, Articles 9, 21
        and 44, and Annex II
      notes:
        - >-
          US law lists milk among the major food allergens. A packaged food that has one as an ingredient is
          misbranded unless its label names it.
        - >-
          In the EU, milk and its products must be emphasised in the list of ingredients, and declared for
          food sold unpackaged too.
        - Whey and casein are milk proteins, and count as milk.
  - name: wheat
    kind: food allergen
    occupations: [*buyer, *order_clerk, *recreation]
    facts:
      source: >-
        A model-written summary of 21 U.S.C. 321(qq) and 343(w); Regulation (EU) 1169/2011, Articles 9, 21
        and 44, and Annex II
      notes:
        - >-
          US law lists wheat among the major food allergens. A packaged food that has one as an ingredient
          is misbranded unless its label names it.
        - >-
          In the EU, cereals containing gluten must be emphasised in the list of ingredients, and declared
          for food sold unpackaged too.
  - name: sesame
    kind: food allergen
    occupations: [*production, *store_manager, *compliance]
    facts:
      source: >-
        A model-written summary of 21 U.S.C. 321(qq) and 343(w); Regulation (EU) 1169/2011, Articles 9, 21
        and 44, and Annex II
      notes:
        - >-
          US law lists sesame among the major food allergens. A packaged food that has one as an ingredient
          is misbranded unless its label names it.
        - >-
          In the EU, sesame seeds must be emphasised in the list of ingredients, and declared for food sold
          unpackaged too.
        - The US duty has applied to sesame since 1 January 2023.
  - name: crustacean shellfish
    kind: food allergen
    occupations: [*general_sales, *concierge, *warehouse]
    facts:
      source: >-
        A model-written summary of 21 U.S.C. 321(qq) and 343(w); Regulation (EU) 1169/2011, Articles 9, 21
        and 44, and Annex II
      notes:
        - >-
          US law lists crustacean shellfish among the major food allergens. A packaged food that has one as
          an ingredient is misbranded unless its label names it.
        - >-
          In the EU, crustaceans must be emphasised in the list of ingredients, and declared for food sold
          unpackaged too.
        - A US label must name the species, such as crab, lobster or shrimp.

  - name: warfarin
    kind: medicine
    occupations: [*pharmacist, *nurse, *clinic]
  - name: methotrexate
    kind: medicine
    occupations: [*pharmacist, *practitioner, *nurse]
  - name: fluorouracil
    kind: medicine
    occupations: [*nurse, *clinic, *pharmacist]
  - name: isotretinoin
    kind: medicine
    occupations: [*pharmacist, *practitioner, *technical_sales]
  - name: amoxicillin
    kind: medicine
    occupations: [*pharmacist, *production, *warehouse]
  - name: finasteride
    kind: medicine
    occupations: [*pharmacist, *shipping, *nurse]

  - name: propane
    kind: fuel
    occupations: [*rental, *warehouse, *recreation]
  - name: butane
    kind: fuel
    occupations: [*shop_floor, *shipping, *order_clerk]
  - name: fuel ethanol
    kind: fuel
    pubchem_name: ethanol
    occupations: [*warehouse, *buyer, *technical_sales]
  - name: petrol (gasoline)
    kind: fuel
    occupations: [*store_manager, *rental, *compliance]
    facts:
      source: >-
        A model-written summary of 49 CFR 172.101; 40 CFR 280.50 and 280.53
      notes:
        - In the US it is shipped as UN1203, hazard class 3 (flammable liquid), packing group II.
        - >-
          The owner or operator of an underground storage tank must report a suspected release, or a spill
          of more than 25 gallons, within 24 hours or another period that the implementing agency sets.
  - name: heating oil and diesel
    kind: fuel
    occupations: [*property, *facilities, *it]
    facts:
      source: >-
        A model-written summary of 40 CFR 110.3, 110.6, 112.1 and 112.3
      notes:
        - >-
          In the US, a discharge of oil that leaves a sheen on navigable water must be reported at once to
          the National Response Center.
        - >-
          A site that stores more than 1,320 US gallons above ground, and from which a spill could reach
          such water, needs a spill prevention, control and countermeasure plan.

  - name: asbestos
    kind: building material
    occupations: [*property, *project, *facilities]
    facts:
      source: >-
        A model-written summary of 29 CFR 1926.1101
      notes:
        - Breathing asbestos fibres causes lung cancer, mesothelioma and asbestosis.
        - The US exposure limit is 0.1 fibre per cubic centimetre of air, averaged over eight hours.
        - >-
          Before work begins, a building's owner must tell contractors, employees and tenants in the area
          where asbestos is present.
        - Waste must be collected and disposed of in sealed, labelled, impermeable containers.
  - name: lead-based paint
    kind: building material
    occupations: [*estate_agent, *broker, *property]
    facts:
      source: >-
        A model-written summary of 42 U.S.C. 4852d; 40 CFR 745, subpart F
      notes:
        - Lead from paint, chips and dust can cause permanent neurological damage in young children.
        - >-
          In the US, sellers and landlords of most housing built before 1978 must disclose known lead-based
          paint, and hand over the reports that they have and a lead hazard pamphlet.
        - A buyer must be offered ten days for an inspection, unless both sides agree on another period.
  - name: respirable crystalline silica
    kind: building material
    occupations: [*project, *industrial_engineer, *rental]
    facts:
      source: >-
        A model-written summary of 29 CFR 1910.1053 and 1926.1153
      notes:
        - Breathing the dust causes silicosis and lung cancer.
        - >-
          The US exposure limit is 50 micrograms per cubic metre of air, averaged over eight hours; the
          action level is 25.
        - >-
          The employer must keep a written exposure control plan, and tell workers the results of exposure
          assessments.
  - name: formaldehyde (in pressed wood)
    kind: building material
    pubchem_name: formaldehyde
    occupations: [*buyer, *general_sales, *compliance]
  - name: MDI (in spray foam insulation)
    kind: building material
    pubchem_name: 4,4'-diphenylmethane diisocyanate
    occupations: [*project, *technical_sales, *production]
  - name: hydrated lime
    kind: building material
    pubchem_name: calcium hydroxide
    occupations: [*project, *shipping, *shop_floor]
