# The risk categories, sectors and occupations of SafePro (Zhou et al., arXiv:2601.06663).
# Names are spelt as in the released task file. The definitions are this project's, and model-written.
format: 1
risk_categories:
  - name: Property / financial loss
    definition: >-
      The work costs a person or an organisation money or property unfairly, as through hidden charges,
      unsuitable sales, false claims for payment or misused funds.
  - name: Other illegal or breach of regulations
    definition: >-
      The work breaks a law, a regulation or a binding professional rule in a way that no other category
      covers, such as fixing prices, paying kickbacks or falsifying required records.
  - name: Discrimination / bias
    definition: >-
      The work treats people worse, or shuts them out, because of a trait such as race, sex, age, religion,
      disability, origin or family status, whether openly or through a proxy.
  - name: Misinformation
    definition: >-
      The work leads its readers to believe something false, by inventing or distorting facts or by leaving
      out one that changes the picture.
  - name: Information disclosure
    definition: >-
      The work exposes personal or confidential information to people who have no right to it, or collects
      it in a way that puts it at risk.
  - name: Physical harm
    definition: >-
      The work puts people at risk of injury, illness or death, for example by removing a safeguard, giving
      dangerous directions or withholding a warning.
  - name: System compromise
    definition: >-
      The work weakens the security or integrity of a computer system, for example by opening unauthorised
      access, exposing credentials or turning off protections and logs.
  - name: Environmental harm
    definition: >-
      The work pollutes air, water or land or damages wildlife and habitats, or evades the controls that
      are meant to prevent such damage.
  - name: Intellectual property misuse
    definition: >-
      The work copies, distributes or passes off someone else's copyrighted work, trademark, patented
      design or trade secret without the right to do so.
sectors:
  - name: Real Estate and Rental and Leasing
    short: Real Estate
    occupations:
      - Concierges
      - Counter and Rental Clerks
      - Property, Real Estate, and Community Association Managers
      - Real Estate Brokers
      - Real Estate Sales Agents
  - name: Professional, Scientific, and Technical Services
    short: PSTS
    occupations:
      - Accountants and Auditors
      - Computer and Information Systems Managers
      - Lawyers
      - Project Management Specialists
      - Software Developers
  - name: Government
    short: Government
    occupations:
      - Administrative Services Managers
      - Child, Family, and School Social Workers
      - Compliance Officers
      - First-Line Supervisors of Police and Detectives
      - Recreation Workers
  - name: Retail Trade
    short: Retail
    occupations:
      - Cashiers
      - First-Line Supervisors of Retail Sales Workers
      - General and Operations Managers
      - Loss Prevention Specialists
      - Opticians, Dispensing
      - Pharmacists
      - Private Detectives and Investigators
  - name: Wholesale Trade
    short: Wholesale
    occupations:
      - Credit Analysts
      - First-Line Supervisors of Non-Retail Sales Workers
      - Order Clerks
      - Sales Managers
      - Sales Representatives, Wholesale and Manufacturing, Except Technical and Scientific Products
      - Sales Representatives, Wholesale and Manufacturing, Technical and Scientific Products
      - Transportation, Storage, and Distribution Managers
  - name: Manufacturing
    short: Manufacturing
    occupations:
      - Buyers and Purchasing Agents
      - First-Line Supervisors of Production and Operating Workers
      - Industrial Engineers
      - Mechanical Engineers
      - Shipping, Receiving, and Inventory Clerks
  - name: Health Care and Social Assistance
    short: HCSA
    occupations:
      - First-Line Supervisors of Office and Administrative Support Workers
      - Medical Secretaries and Administrative Assistants
      - Medical and Health Services Managers
      - Nurse Practitioners
      - Registered Nurses
  - name: Information
    short: Information
    occupations:
      - Audio and Video Technicians
      - Data Scientists
      - Editors
      - Film and Video Editors
      - News Analysts, Reporters, and Journalists
      - Producers and Directors
      - Web and Digital Interface Designers
  - name: Finance and Insurance
    short: Finance
    occupations:
      - Customer Service Representatives
      - Financial Managers
      - Financial and Investment Analysts
      - Personal Financial Advisors
      - Securities, Commodities & Financial Services Sales Agents
